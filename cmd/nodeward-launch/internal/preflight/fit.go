package preflight

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/eksctl"
)

// maxSkew is how many releases kubelet may be behind the API server.
const maxSkew = 3

var kubeletInName = regexp.MustCompile(`^(?:amazon-eks-.*-|ubuntu-eks.*/k8s_)1\.(\d+)[-/]`)

// unfit says why an image makes no node of the cluster, on any type.
func unfit(image types.Image, cluster config.Version) string {
	switch {
	case image.State != types.ImageStateAvailable:
		return "is " + string(image.State)
	case strings.EqualFold(string(image.Platform), "windows"):
		return "is Windows"
	}
	if match := kubeletInName.FindStringSubmatch(aws.ToString(image.Name)); match != nil && cluster.Minor != 0 {
		if minor, _ := strconv.Atoi(match[1]); minor > cluster.Minor || minor < cluster.Minor-maxSkew {
			return fmt.Sprintf("has kubelet 1.%d, and the cluster takes 1.%d to 1.%d", minor, cluster.Minor-maxSkew, cluster.Minor)
		}
	}
	return ""
}

// mismatch says why an image will not launch on a type, or not drive it.
func mismatch(image types.Image, instance types.InstanceTypeInfo, g eksctl.Group) string {
	network, name := cmp.Or(instance.NetworkInfo, &types.NetworkInfo{}), aws.ToString(image.Name)
	switch mode, needs := types.BootModeType(image.BootMode), accelerator(instance); {
	case !slices.Contains(architectures(instance), types.ArchitectureType(image.Architecture)):
		return fmt.Sprintf("cannot run %s", image.Architecture)
	case slices.Contains(mode.Values(), mode) && len(instance.SupportedBootModes) > 0 && !slices.Contains(instance.SupportedBootModes, mode):
		return fmt.Sprintf("cannot boot by %s", mode)
	case network.EnaSupport == types.EnaSupportRequired && image.EnaSupport != nil && !*image.EnaSupport:
		return "needs an image with ENA support"
	case g.EFA && !aws.ToBool(network.EfaSupported):
		return "has no EFA"
	case needs != "" && strings.HasPrefix(name, "amazon-eks-") && !strings.Contains(name, needs) && !strings.Contains(name, "-gpu-"):
		return "needs an image with " + needs + " drivers"
	}
	return ""
}
