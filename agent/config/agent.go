package config

import "time"

// AgentSpec is the spec of a nodeward.dev/v1alpha1 AgentConfig.
type AgentSpec struct {
	Node         Node                `json:"node,omitzero"`
	SandboxImage string              `json:"sandboxImage,omitempty"`
	Registries   map[string]Registry `json:"registries,omitempty"`
	Host         Host                `json:"host,omitzero"`
	Hooks        Hooks               `json:"hooks,omitzero"`
	Sources      []string            `json:"sources,omitempty" shape:"append"`
	Tags         *Tags               `json:"tags,omitempty"`
	Drift        Drift               `json:"drift,omitzero" shape:"dispensable"`
	Restarts     Restarts            `json:"restarts,omitzero" shape:"dispensable"`
	Lifecycle    Lifecycle           `json:"lifecycle,omitzero" shape:"dispensable"`
	Metrics      Metrics             `json:"metrics,omitzero" shape:"dispensable"`
	Bootstrap    *Bootstrap          `json:"bootstrap,omitempty"`
}

// Node describes the Node object.
type Node struct {
	// Labels' values may hold <zone>, <region>, <instance-id>, <instance-type> and <lifecycle>.
	Labels map[string]string `json:"labels,omitempty" shape:"dispensable"`
	// Taints are key[=value]:effect.
	Taints     []string   `json:"taints,omitempty" shape:"append"`
	PodNetwork PodNetwork `json:"podNetwork,omitempty"`
}

// PodNetwork is how pods get their addresses, which limits their number.
type PodNetwork string

// The pod networking modes.
const (
	VPCCNI           PodNetwork = "vpc-cni"
	PrefixDelegation PodNetwork = "prefix-delegation"
	CustomNetworking PodNetwork = "custom-networking"
	CiliumENI        PodNetwork = "cilium-eni"
	Overlay          PodNetwork = "overlay"
)

// Registry says where and how to pull one registry's images.
type Registry struct {
	Mirrors []string `json:"mirrors,omitempty"`
	// CA is PEM.
	CA   string `json:"ca,omitempty"`
	Auth *Auth  `json:"auth,omitempty"`
}

// Auth is a registry's credentials.
type Auth struct {
	Username string `json:"username"`
	Password Secret `json:"password"`
}

// Secret is a value given in place, or a reference to one. One field is set.
type Secret struct {
	Literal string `json:"literal,omitempty"`
	SSM     string `json:"ssm,omitempty"`
	KMS     string `json:"kms,omitempty"`
	File    string `json:"file,omitempty"`
}

// Ref names a reference uniquely. It is empty for a literal.
func (s Secret) Ref() string {
	switch {
	case s.SSM != "":
		return "ssm:" + s.SSM
	case s.KMS != "":
		return "kms:" + s.KMS
	case s.File != "":
		return "file:" + s.File
	}
	return ""
}

// Tags says what the instance's tags may do.
type Tags struct {
	// Labels maps a tag's key to a label's.
	Labels   map[string]string  `json:"labels,omitempty"`
	Profiles map[string]Profile `json:"profiles,omitempty"`
}

// Profile is the config that the tag nodeward:profile can lay over the rest.
type Profile struct {
	Kubelet    Kubelet    `json:"kubelet,omitzero"`
	Containerd Containerd `json:"containerd,omitzero"`
	Node       Node       `json:"node,omitzero"`
}

// Drift says what to do about changes that others make.
type Drift struct {
	Paths map[string]DriftPolicy `json:"paths,omitempty"`
}

// DriftPolicy is what to do about a change to one path.
type DriftPolicy string

// The drift policies.
const (
	Repair DriftPolicy = "repair"
	Report DriftPolicy = "report"
	Ignore DriftPolicy = "ignore"
)

// Restarts limits how restarts hit a fleet.
type Restarts struct {
	// Spread is 5 minutes when unset.
	Spread *Duration `json:"spread,omitempty"`
}

// Lifecycle says what to do on each of EC2's notices.
type Lifecycle struct {
	SpotInterruption        Action `json:"spotInterruption,omitempty"`
	RebalanceRecommendation Action `json:"rebalanceRecommendation,omitempty"`
	ScheduledMaintenance    Action `json:"scheduledMaintenance,omitempty"`
	AutoScalingTermination  Action `json:"autoScalingTermination,omitempty"`
}

// Action is a response to a notice. The zero value means ActionReport.
type Action string

// The responses to a notice.
const (
	ActionReport Action = "report"
	ActionCordon Action = "cordon"
	ActionDrain  Action = "drain"
)

// Metrics configures the TCP listener.
type Metrics struct {
	Address string `json:"address,omitempty"`
}

// Bootstrap marks config that came from bootstrap.sh's flags, and holds what a
// NodeConfig cannot say. With it, cluster details that are missing come from
// DescribeCluster, and kubelet's config is at bootstrap.sh's path.
type Bootstrap struct {
	IPFamily              string `json:"ipFamily,omitempty" shape:"ipFamily"`
	NoMaxPods             bool   `json:"noMaxPods,omitempty"`
	PauseContainerAccount string `json:"pauseContainerAccount,omitempty"`
	PauseContainerVersion string `json:"pauseContainerVersion,omitempty"`
}

// Duration is written as Go writes one: 90s, 5m.
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	v, err := time.ParseDuration(string(text))
	*d = Duration(v)
	return err
}
