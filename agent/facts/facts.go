// Package facts finds out what this machine is. Facts are plain data: they
// survive a round trip through JSON, so a node can boot from stored ones.
package facts

import (
	"net/netip"

	"github.com/nodeward/nodeward/agent/config"
)

// Facts is everything besides config that planning needs.
type Facts struct {
	Instance Instance `json:"instance"`
	Host     Host     `json:"host"`
	Lookups  Lookups  `json:"lookups"`
	Disks    Disks    `json:"disks"`
	Links    Links    `json:"links"`
}

// Instance is what IMDS says.
type Instance struct {
	ID     string `json:"id"`
	Type   string `json:"type"`
	Region string `json:"region"`
	Zone   string `json:"zone"`
	// Domain is the partition's DNS suffix, such as amazonaws.com.
	Domain string `json:"domain"`
	// Lifecycle is on-demand, spot or scheduled.
	Lifecycle string         `json:"lifecycle"`
	MAC       string         `json:"mac"`
	IPv4      netip.Addr     `json:"ipv4,omitzero"`
	IPv6      netip.Addr     `json:"ipv6,omitzero"`
	VPCCIDRs  []netip.Prefix `json:"vpcCIDRs,omitempty"`
}

// Host is what the machine itself says.
type Host struct {
	Kubelet    config.Version `json:"kubelet"`
	Containerd config.Version `json:"containerd"`
	CPUs       int            `json:"cpus"`
	// Memory is in bytes.
	Memory int64 `json:"memory"`
	// Cgroups is v1 or v2.
	Cgroups string `json:"cgroups"`
	FIPS    bool   `json:"fips,omitempty"`
	// NvidiaRuntime says that nvidia-container-runtime is installed.
	NvidiaRuntime bool `json:"nvidiaRuntime,omitempty"`
	NvidiaGPU     bool `json:"nvidiaGPU,omitempty"`
	// PauseArchive says that the image has /etc/eks/pause.tar.
	PauseArchive bool `json:"pauseArchive,omitempty"`
	// Agent is where nodeward is installed. Empty means the package's place.
	Agent string `json:"agent,omitempty"`
	// CredentialProvider is the agent's own CredentialProviderVariable.
	CredentialProvider string `json:"credentialProvider,omitempty"`
	// Missing lists those of Runc, SOCI and the credential provider that are not installed.
	Missing []string `json:"missing,omitempty"`
}

// Lookups are the facts that config calls for, and that take an AWS API call
// or the like. They arrive late; the plan leaves out what needs a missing one.
type Lookups struct {
	PrivateDNSName string `json:"privateDNSName,omitempty"`
	// Limits is EC2's answer for a type that the built-in table lacks. Zero
	// limits mean that EC2 would not say.
	Limits *Limits `json:"limits,omitempty"`
	// LimitsOf is the type that Limits is for: a stopped instance can be resized.
	LimitsOf string `json:"limitsOf,omitempty"`
	// Cluster is DescribeCluster's answer, for bootstrap.sh.
	Cluster *config.Cluster `json:"cluster,omitempty"`
	// APIServerAddrs are an Outpost's control plane addresses.
	APIServerAddrs []netip.Addr `json:"apiServerAddrs,omitempty"`
	// APIServerHost is the name that APIServerAddrs are for.
	APIServerHost string `json:"apiServerHost,omitempty"`
	// Secrets maps config.Secret.Ref to the value.
	Secrets map[string]string `json:"secrets,omitempty"`
	// Refused maps the Ref of a secret that is denied or does not exist to the
	// reason. Waiting for such a secret is pointless, though Look keeps asking.
	Refused map[string]string `json:"refused,omitempty"`
}

// Limits is what an instance type allows on its default network card.
type Limits struct {
	ENIs       int `json:"enis"`
	IPv4PerENI int `json:"ipv4PerENI"`
}
