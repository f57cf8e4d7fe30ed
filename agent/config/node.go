package config

// NodeSpec is the spec of a node.eks.aws/v1alpha1 NodeConfig.
type NodeSpec struct {
	Cluster      Cluster         `json:"cluster,omitzero"`
	Containerd   Containerd      `json:"containerd,omitzero"`
	Instance     Instance        `json:"instance,omitzero"`
	Kubelet      Kubelet         `json:"kubelet,omitzero"`
	FeatureGates map[string]bool `json:"featureGates,omitempty" shape:"gates"`
}

// The feature gates of a NodeConfig.
const (
	InstanceIDNodeName = "InstanceIdNodeName"
	FastImagePull      = "FastImagePull"
)

// Cluster says which cluster the node joins.
type Cluster struct {
	Name              string `json:"name,omitempty"`
	APIServerEndpoint string `json:"apiServerEndpoint,omitempty"`
	// CertificateAuthority is PEM.
	CertificateAuthority []byte `json:"certificateAuthority,omitempty" shape:"text"`
	CIDR                 string `json:"cidr,omitempty"`
	EnableOutpost        bool   `json:"enableOutpost,omitempty"`
	ID                   string `json:"id,omitempty"`
}

// Containerd holds the user's additions to containerd's files.
type Containerd struct {
	// Config is TOML.
	Config          string `json:"config,omitempty" shape:"toml"`
	BaseRuntimeSpec Tree   `json:"baseRuntimeSpec,omitempty" shape:"oci"`
}

// Kubelet holds the user's additions to kubelet's config and command line.
type Kubelet struct {
	Config Tree `json:"config,omitempty" shape:"kubelet"`
	// Flags holds, once loaded, one unquoted argument each, as --name or
	// --name=value. Labels and taints are not among them: wherever they were
	// written, they are united in AgentSpec.Node.
	Flags             []string `json:"flags,omitempty" shape:"append"`
	MaxPodsExpression string   `json:"maxPodsExpression,omitempty"`
}

// Instance configures the operating system.
type Instance struct {
	LocalStorage LocalStorage `json:"localStorage,omitzero"`
	// Environment maps a service's name, or "default" for all, to variables.
	Environment map[string]map[string]string `json:"environment,omitempty"`
	Network     Network                      `json:"network,omitzero"`
}

// Network configures name resolution.
type Network struct {
	Nameservers []string `json:"nameservers,omitempty"`
	Domains     []string `json:"domains,omitempty"`
}

// LocalStorage says what to do with instance store disks.
type LocalStorage struct {
	Strategy       Strategy        `json:"strategy,omitempty"`
	MountPath      string          `json:"mountPath,omitempty"`
	DisabledMounts []DisabledMount `json:"disabledMounts,omitempty"`
}

// Strategy is a way to use instance store disks.
type Strategy string

// The strategies.
const (
	RAID0  Strategy = "RAID0"
	RAID10 Strategy = "RAID10"
	Mount  Strategy = "Mount"
)

// DisabledMount names a folder that stays on the root volume.
type DisabledMount string

// The folders that can stay on the root volume.
const (
	MountContainerd DisabledMount = "Containerd"
	MountPodLogs    DisabledMount = "PodLogs"
	MountSOCI       DisabledMount = "SOCI"
)
