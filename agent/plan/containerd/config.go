package containerd

import (
	"fmt"
	"slices"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/ctrconfig"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
)

// defaults are what EKS gives every containerd.
func defaults(host facts.Host) ctrconfig.Config {
	name, options := runtimeName(host), format.Tree{"SystemdCgroup": true}
	if host.NvidiaRuntime {
		options["BinaryName"] = "/usr/bin/nvidia-container-runtime"
	} else if !slices.Contains(host.Missing, facts.Runc) { // Otherwise it is looked for on PATH.
		options["BinaryName"] = facts.Runc
	}
	hostsDirs := HostsDir
	if !host.Containerd.AtLeast(2, 1) { // Later ones may take a list for one folder's name.
		hostsDirs += ":/etc/docker/certs.d"
	}
	return ctrconfig.Config{
		"root":  "/var/lib/containerd",
		"state": defaultState,
		"grpc":  format.Tree{"address": defaultSocket},
		"plugins": format.Tree{
			ctrconfig.Images: format.Tree{
				"discard_unpacked_layers": true,
				"registry":                format.Tree{"config_path": hostsDirs},
			},
			ctrconfig.Runtime: format.Tree{
				"enable_cdi": host.Kubelet.AtLeast(1, 32),
				"cni":        format.Tree{"bin_dirs": []any{"/opt/cni/bin"}, "conf_dir": "/etc/cni/net.d"},
				"containerd": format.Tree{
					"default_runtime_name": name,
					"runtimes": format.Tree{name: format.Tree{
						"runtime_type": "io.containerd.runc.v2", "base_runtime_spec": RuntimeSpecPath, "options": options,
					}},
				},
			},
		},
	}
}

func runtimeName(host facts.Host) string {
	if host.NvidiaRuntime {
		return "nvidia"
	}
	return "runc"
}

// config plans config.toml, in the installed containerd's own config version.
func (p *planner) config() error {
	merged := ctrconfig.Config{}
	format.Merge(merged, p.defaults)
	format.Merge(merged, p.declared)
	content, err := format.TOML.Encode(p.spell(merged))
	if err != nil {
		return fmt.Errorf("writing %s: %w", ConfigPath, err)
	}
	file := resource.File{
		Path: ConfigPath, Content: content, Mode: 0o644, Format: format.TOML,
		Readers: []string{resource.Containerd}, Shared: true, Yields: p.yields(),
	}
	if len(ctrconfig.Credentials(merged)) > 0 {
		file.Mode, file.Secret = 0o600, true
	}
	p.plan.Files = append(p.plan.Files, file)
	return nil
}

func (p *planner) spell(c ctrconfig.Config) format.Tree {
	return ctrconfig.Spell(c, p.facts.Host.Containerd.Major, p.facts.Host.Containerd.Minor)
}

// yields lists the defaults that the GPU operator, Kata, Spegel and SOCI change,
// less those that the user declared.
func (p *planner) yields() []format.Key {
	open := ctrconfig.Config{}
	for _, key := range []format.Key{
		{"imports"}, runtime("containerd", "default_runtime_name"), images("registry", "config_path"),
		images("snapshotter"), images("disable_snapshot_annotations"), images("discard_unpacked_layers"),
	} {
		if key.Get(p.declared) == nil {
			key.Set(open, true)
		}
	}
	return format.Changed(p.spell(nil), p.spell(open))
}

// systemdCgroup returns the key that sets the default runtime's cgroup driver.
func systemdCgroup(declared ctrconfig.Config, host facts.Host) format.Key {
	p := planner{defaults: defaults(host), declared: declared}
	return runtime("containerd", "runtimes", p.setting(runtime("containerd", "default_runtime_name")), "options", "SystemdCgroup")
}

// CgroupDriver returns the driver that the user declared for containerd, if any.
func CgroupDriver(cfg config.Config, host facts.Host) string {
	declared, _ := ctrconfig.Parse(cfg.Node.Containerd.Config) // Plan reports the error.
	switch systemdCgroup(declared, host).Get(declared) {
	case true:
		return "systemd"
	case false:
		return "cgroupfs"
	}
	return ""
}

// WithCgroupDriver returns the user's fragment with the driver declared.
func WithCgroupDriver(cfg config.Config, host facts.Host, driver string) (string, error) {
	declared, err := ctrconfig.Parse(cfg.Node.Containerd.Config)
	if err != nil {
		return "", fmt.Errorf("reading spec.containerd.config: %w", err)
	}
	systemdCgroup(declared, host).Set(declared, driver == "systemd")
	fragment, err := format.TOML.Encode(declared)
	return string(fragment), err
}
