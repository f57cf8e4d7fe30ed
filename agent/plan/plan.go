// Package plan turns config and facts into the resources that a node should
// have. It does no I/O: equal inputs give equal bytes.
package plan

import (
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan/containerd"
	"github.com/nodeward/nodeward/agent/plan/host"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/plan/network"
	"github.com/nodeward/nodeward/agent/plan/storage"
	"github.com/nodeward/nodeward/agent/resource"
)

// Build returns everything that a node should have. An error means that this
// config cannot make a node of this machine.
func Build(cfg config.Config, f facts.Facts) (resource.Plan, error) {
	cfg.Node.Cluster = Cluster(cfg, f)
	cfg, warnings, err := agreeOnCgroups(cfg, f.Host)
	if err != nil {
		return resource.Plan{}, err
	}
	p := resource.Plan{Warnings: warnings}

	runtime, sockets, err := containerd.Plan(cfg, f)
	if err != nil {
		return resource.Plan{}, err
	}
	p.Add(runtime)

	node, err := kubelet.Plan(cfg, f, sockets)
	if err != nil {
		return resource.Plan{}, err
	}
	p.Add(node)
	p.Add(storage.Plan(cfg, f))
	p.Add(network.Plan(f.Links))

	// The host comes last: it must know which paths are taken, and which mounts to wait for.
	p.Add(host.Plan(cfg, f, p))
	return p, nil
}
