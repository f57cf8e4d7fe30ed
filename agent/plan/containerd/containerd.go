// Package containerd plans containerd's files, at nodeadm's paths and with its
// values, and the registries and the pause image.
package containerd

import (
	"cmp"
	"fmt"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/ctrconfig"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
)

// Where containerd's files are.
const (
	ConfigPath      = "/etc/containerd/config.toml"
	RuntimeSpecPath = "/etc/containerd/base-runtime-spec.json"
	HostsDir        = "/etc/containerd/certs.d"
	defaultState    = "/run/containerd"
	defaultSocket   = defaultState + "/containerd.sock"
)

// Sockets are where kubelet finds the CRI.
type Sockets struct {
	Runtime string
	// Images is empty when Runtime serves images too.
	Images string
}

// planner gathers the plan. config.toml is defaults with declared laid over it.
type planner struct {
	cfg                config.Config
	facts              facts.Facts
	plan               resource.Plan
	defaults, declared ctrconfig.Config
}

// Plan returns containerd's share of the plan.
func Plan(cfg config.Config, f facts.Facts) (resource.Plan, Sockets, error) {
	declared, err := ctrconfig.Parse(cfg.Node.Containerd.Config)
	if err != nil {
		return resource.Plan{}, Sockets{}, fmt.Errorf("reading spec.containerd.config: %w", err)
	}
	p := planner{cfg: cfg, facts: f, defaults: defaults(f.Host), declared: declared}
	p.plan.Socket = p.setting(format.Key{"grpc", "address"})
	sockets := Sockets{Runtime: p.plan.Socket, Images: p.soci()}
	p.registries()
	p.sandbox()
	for _, step := range []func() error{p.config, p.runtimeSpec} {
		if err := step(); err != nil {
			return resource.Plan{}, Sockets{}, err
		}
	}
	return p.plan, sockets, nil
}

// TaskDir returns the folder that has an entry for each of kubelet's containers.
func TaskDir(cfg config.Config) string {
	declared, _ := ctrconfig.Parse(cfg.Node.Containerd.Config) // Plan reports the error.
	return cmp.Or(text(declared, format.Key{"state"}), defaultState) + "/io.containerd.runtime.v2.task/k8s.io"
}

// setting returns the string that config.toml will have at key.
func (p *planner) setting(key format.Key) string {
	return cmp.Or(text(p.declared, key), text(p.defaults, key))
}

func text(tree ctrconfig.Config, key format.Key) string {
	value, _ := key.Get(tree).(string)
	return value
}

func (p *planner) warn(message string, args ...any) {
	p.plan.Warnings = append(p.plan.Warnings, fmt.Sprintf(message, args...))
}

func images(path ...string) format.Key  { return ctrconfig.Plugin(ctrconfig.Images, path...) }
func runtime(path ...string) format.Key { return ctrconfig.Plugin(ctrconfig.Runtime, path...) }
