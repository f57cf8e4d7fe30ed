package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/eksctl"
)

// listing says where a publisher lists its newest image of one kind.
type listing struct {
	parameter      string
	owner, pattern string
}

// newListing follows the first type's architecture, and any type's accelerator.
func newListing(family string, kubernetes config.Version, instances []types.InstanceTypeInfo) listing {
	version := fmt.Sprintf("%d.%d", kubernetes.Major, kubernetes.Minor)
	arch, variant := "x86_64", ""
	if slices.Contains(architectures(instances[0]), types.ArchitectureTypeArm64) {
		arch = "arm64"
	}
	for _, instance := range instances {
		variant = cmp.Or(variant, accelerator(instance))
	}
	const eks = "/aws/service/eks/optimized-ami/%s/%s/recommended/image_id"
	switch family {
	case eksctl.AmazonLinux2023:
		variant = cmp.Or(variant, "standard")
		// Some NVIDIA images have the driver's release before Kubernetes'.
		return listing{
			fmt.Sprintf(eks, version, "amazon-linux-2023/"+arch+"/"+variant),
			"amazon", fmt.Sprintf("amazon-eks-node-al2023-%s-%s-*%s-v*", arch, variant, version),
		}
	case eksctl.AmazonLinux2:
		suffix := ""
		if arch == "arm64" {
			suffix = "-arm64"
		} else if variant != "" {
			suffix = "-gpu"
		}
		return listing{fmt.Sprintf(eks, version, "amazon-linux-2"+suffix), "amazon", fmt.Sprintf("amazon-eks%s-node-%s-v*", suffix, version)}
	}
	product, volume := "eks", "gp3"
	if strings.HasPrefix(family, "UbuntuPro") {
		product = "eks-pro"
	}
	release := family[len(family)-4:len(family)-2] + ".04"
	if release < "24.04" {
		volume = "gp2"
	}
	arch = strings.Replace(arch, "x86_64", "amd64", 1)
	const canonical = "099720109477"
	return listing{
		fmt.Sprintf("/aws/service/canonical/ubuntu/%s/%s/%s/stable/current/%s/hvm/ebs-%s/ami-id", product, release, version, arch, volume),
		canonical, fmt.Sprintf("ubuntu-%s/k8s_%s/images/*%s-%s*", product, version, release, arch),
	}
}

func architectures(instance types.InstanceTypeInfo) []types.ArchitectureType {
	if instance.ProcessorInfo == nil {
		return nil
	}
	return instance.ProcessorInfo.SupportedArchitectures
}

// accelerator returns the variant of image that has a type's drivers, if it needs one.
func accelerator(instance types.InstanceTypeInfo) string {
	switch {
	case instance.GpuInfo != nil && slices.ContainsFunc(instance.GpuInfo.Gpus, func(gpu types.GpuDeviceInfo) bool {
		return strings.EqualFold(aws.ToString(gpu.Manufacturer), "NVIDIA")
	}):
		return "nvidia"
	case instance.NeuronInfo != nil || instance.InferenceAcceleratorInfo != nil && strings.HasPrefix(string(instance.InstanceType), "inf"):
		return "neuron"
	}
	return ""
}
