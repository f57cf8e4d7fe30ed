package e2e

import (
	"encoding/base64"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/nodeward/nodeward/test/bed"
)

// TestLaunchAgainstMoto keeps the project's own fake honest. Moto has no access
// entries or EKS parameters, and its clusters have neither a CA nor an API server.
func TestLaunchAgainstMoto(t *testing.T) {
	bed.NeedMoto(t)
	t.Parallel()
	ctx, address, cluster := t.Context(), bed.Address(), bed.Shared(t)
	host, port, _ := net.SplitHostPort(address)
	bed.Start(t, bed.Program(t, "moto_server"), "-H", host, "-p", port)
	moto := workstation("http://" + address)
	settings := aws.Config{Region: "us-west-2", BaseEndpoint: new(string(moto)), Credentials: credentials.NewStaticCredentialsProvider("AKIAOPERATOR", "secret", "")}
	compute := ec2.NewFromConfig(settings)
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	matches := func(text string, patterns ...string) {
		t.Helper()
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(text) {
				t.Errorf("no %q in:\n%.4000s", pattern, text)
			}
		}
	}

	var key *kms.CreateKeyOutput
	bed.Eventually(t, 2*time.Minute, func() (err error) {
		key, err = kms.NewFromConfig(settings).CreateKey(ctx, nil)
		return err
	})
	must(s3.NewFromConfig(settings).CreateBucket(ctx, &s3.CreateBucketInput{
		Bucket: new("pools"), CreateBucketConfiguration: &s3types.CreateBucketConfiguration{LocationConstraint: "us-west-2"},
	}))
	must(eks.NewFromConfig(settings).CreateCluster(ctx, &eks.CreateClusterInput{
		Name: &cluster.Name, Version: new("1.34"), RoleArn: new("arn:aws:iam::123456789012:role/eks"), ResourcesVpcConfig: &ekstypes.VpcConfigRequest{},
	}))
	findImage := func(name string) *string {
		found, err := compute.DescribeImages(ctx, &ec2.DescribeImagesInput{Filters: []ec2types.Filter{{Name: new("name"), Values: []string{name}}}})
		must(found, err)
		return found.Images[0].ImageId
	}
	image := findImage("amzn2-ami-hvm-*-x86_64-*")

	details, bulk := launchFile(t, cluster.NodeConfig()), incompressible()
	data := strings.TrimSpace(moto.run(t, launchAgentConfig(bulk), "userdata", "-f", details, "-f", "-", "--base64", "--s3", "s3://pools/batch", "--kms-key", *key.KeyMetadata.Arn))
	template, err := compute.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new("batch"), LaunchTemplateData: &ec2types.RequestLaunchTemplateData{UserData: &data, ImageId: image, InstanceType: "m5.large"},
	})
	must(template, err)
	launched, err := compute.RunInstances(ctx, &ec2.RunInstancesInput{ImageId: image, MinCount: new(int32(1)), MaxCount: new(int32(1)), UserData: &data})
	must(launched, err)
	matches(moto.run(t, "", "decode", "--instance", *launched.Instances[0].InstanceId), `s3://pools/batch/[0-9a-f]{64}\.yaml`)
	shown := moto.run(t, "", "decode", "--launch-template", "batch:1", "--follow", "--show-secrets")
	matches(shown, regexp.QuoteMeta(bulk), "name: "+cluster.Name)
	_, sealed, _ := strings.Cut(shown, "kms: ")
	ciphertext, _ := base64.StdEncoding.DecodeString(strings.Fields(sealed)[0])
	opened, err := kms.NewFromConfig(settings).Decrypt(ctx, &kms.DecryptInput{CiphertextBlob: ciphertext})
	must(opened, err)
	matches(string(opened.Plaintext), "^hunter2$")

	file := `{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: ` + cluster.Name + `}, managedNodeGroups: [
  {name: given, launchTemplate: {id: ` + *template.LaunchTemplate.LaunchTemplateId + `, version: "1"}},
  {name: mixed, ami: ` + *image + `, instanceTypes: [m5.large, m6g.large]},
  {name: windows, ami: ` + *findImage("Windows_Server-*") + `},
  {name: gpu, instanceTypes: [m5.large, g5.xlarge], availabilityZones: [us-west-2d]},
  {name: neuron, instanceType: inf2.xlarge, availabilityZones: [us-west-2a]}]}`
	_, messages, _ := moto.try(file, "userdata", "-f", "-", "--nodegroup", "given")
	matches(messages, "EKS's answer.*certificateAuthority: is not a certificate")
	checklist, _, _ := moto.try(file, "preflight", "-f", "-", "-f", details)
	matches(checklist, `ok +- +caller +arn:aws:`, `ok +- +region`, `FAIL +- +cluster .*not the cluster's`, `ok +- +api`, `ok +- +zones .*picked us-west-2a, us-west-2b, us-west-2c`,
		`ok +given +ami +`+*image, `ok +given +offerings +m5.large`, `FAIL +mixed +ami .*m6g.large, which cannot run x86_64`,
		`FAIL +gpu +offerings +g5.xlarge is not offered in us-west-2d`, `FAIL +windows +ami .*is Windows`,
		`gpu +ami .*al2023-x86_64-nvidia`, `neuron +ami .*al2023-x86_64-neuron`)
}
