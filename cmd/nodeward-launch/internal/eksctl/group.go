package eksctl

import (
	"cmp"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/shape"
)

// The AMI families that eksctl and preflight know by name. The others are
// UbuntuNNNN and UbuntuProNNNN, and those that Group.Supported refuses.
const (
	AmazonLinux2023 = "AmazonLinux2023"
	AmazonLinux2    = "AmazonLinux2"
)

// Group is a node group, managed or not.
type Group struct {
	Name string `json:"name"`
	// AMI is an ID, "auto", "auto-ssm" or empty.
	AMI           string   `json:"ami"`
	AMIFamily     string   `json:"amiFamily"`
	InstanceType  string   `json:"instanceType"`
	InstanceTypes []string `json:"instanceTypes"`
	Distribution  struct {
		InstanceTypes []string `json:"instanceTypes"`
	} `json:"instancesDistribution"`
	Selector       config.Tree `json:"instanceSelector"`
	LaunchTemplate struct {
		ID      string `json:"id"`
		Version string `json:"version"`
	} `json:"launchTemplate"`

	Zones             []string          `json:"availabilityZones"`
	LocalZones        []string          `json:"localZones"`
	Subnets           []string          `json:"subnets"`
	PrivateNetworking bool              `json:"privateNetworking"`
	Tags              map[string]string `json:"tags"`
	IAM               struct {
		RoleARN string `json:"instanceRoleARN"`
	} `json:"iam"`

	Labels map[string]string `json:"labels"`
	Taints []struct {
		Key    string `json:"key"`
		Value  string `json:"value"`
		Effect string `json:"effect"`
	} `json:"taints"`
	MaxPods          int         `json:"maxPodsPerNode"`
	ClusterDNS       string      `json:"clusterDNS"`
	KubeletConfig    config.Tree `json:"kubeletExtraConfig"`
	ContainerRuntime string      `json:"containerRuntime"`
	Commands         []string    `json:"preBootstrapCommands"`
	Override         string      `json:"overrideBootstrapCommand"`
	EFA              bool        `json:"efaEnabled"`
	SSH              struct {
		EnableSSM *bool `json:"enableSsm"`
	} `json:"ssh"`

	Managed bool `json:"-"`

	source *shape.Value
}

// Types returns the instance types that the group names, or else eksctl's
// default. There are none where a selector or a launch template decides, or
// the group is not from a file.
func (g Group) Types() []string {
	switch {
	case len(g.Distribution.InstanceTypes) > 0:
		return g.Distribution.InstanceTypes
	case len(g.InstanceTypes) > 0:
		return g.InstanceTypes
	case g.InstanceType != "" && g.InstanceType != "mixed":
		return []string{g.InstanceType}
	case len(g.Selector) > 0 || g.LaunchTemplate.ID != "" || g.source == nil:
		return nil
	}
	return []string{"m5.large"}
}

// Family returns the AMI family, spelt as eksctl's schema has it.
func (g Group) Family() string {
	for _, family := range families {
		if strings.EqualFold(family, cmp.Or(g.AMIFamily, AmazonLinux2023)) {
			return family
		}
	}
	return ""
}

// Supported reports whether nodeward runs on the group's AMI family.
func (g Group) Supported() bool {
	return strings.HasPrefix(g.Family(), "AmazonLinux") || strings.HasPrefix(g.Family(), "Ubuntu")
}

// MergedByEKS reports whether EKS adds a part of its own to the group's user
// data, as it does for a managed group unless that brings its own AMI.
func (g Group) MergedByEKS() bool { return g.Managed && !strings.HasPrefix(g.AMI, "ami-") }
