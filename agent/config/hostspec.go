package config

// Host configures the operating system beyond what nodeadm does.
type Host struct {
	Sysctls  map[string]string `json:"sysctls,omitempty"`
	Modules  []string          `json:"modules,omitempty" shape:"append"`
	Files    []File            `json:"files,omitempty" shape:"append"`
	Units    []Unit            `json:"units,omitempty" shape:"append"`
	Volumes  []Volume          `json:"volumes,omitempty" shape:"append"`
	SSH      SSH               `json:"ssh,omitzero"`
	Cgroups  string            `json:"cgroups,omitempty" shape:"cgroups"`
	SSMAgent *bool             `json:"ssmAgent,omitempty"`
	EFA      bool              `json:"efa,omitempty"`
}

// File is a file that the user wants on the node.
type File struct {
	Path string `json:"path"`
	// Mode is octal.
	Mode    string   `json:"mode,omitempty"`
	Content Secret   `json:"content"`
	Restart []string `json:"restart,omitempty"`
}

// Unit is a systemd unit that the user wants enabled and running.
type Unit struct {
	Name    string `json:"name"`
	Content string `json:"content,omitempty"`
}

// Volume is an EBS volume to mount.
type Volume struct {
	Device string `json:"device"`
	Path   string `json:"path"`
}

// SSH configures sshd.
type SSH struct {
	TrustedUserCAKeys []string `json:"trustedUserCAKeys,omitempty" shape:"append"`
}

// Hooks are shell commands, each run once a boot.
type Hooks struct {
	BeforeStart []string `json:"beforeStart,omitempty" shape:"append"`
	AfterReady  []string `json:"afterReady,omitempty" shape:"append"`
	Timeout     Duration `json:"timeout,omitempty"`
}
