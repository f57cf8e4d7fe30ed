package agent

import (
	"slices"

	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource"
)

// daemons are in the order in which they start.
var daemons = []string{resource.Containerd, resource.Kubelet}

func (a *Agent) daemons() []resource.Resource {
	list := []resource.Resource{a.daemon(resource.Containerd)}
	if len(a.plan.Waiting) == 0 {
		list = append(list, a.daemon(resource.Kubelet))
	}
	return list
}

func (a *Agent) daemon(name string) resource.Daemon {
	d := resource.Daemon{
		Order: resource.Order{Phase: resource.Run}, Name: name, Address: a.plan.Socket,
		Start: a.store.Boot.Started[name] == "", Replace: a.replace(name),
	}
	if name == resource.Kubelet {
		d.Order = resource.Order{Phase: resource.Join, Needs: []resource.ID{resource.UnitID(resource.Containerd)}}
		if a.overlapping {
			d.Needs, d.Follows, d.Ahead = nil, d.Needs, resource.Containerd
		}
		d.Address = kubelet.Healthz(a.target.Config.Node.Kubelet)
	}
	return d
}

// ended takes note of a daemon that has come up.
func (a *Agent) ended(r resource.Resource, err error) {
	d, isDaemon := r.(resource.Daemon)
	if d.Name == resource.Containerd {
		a.Machine.Release()
		a.overlapping = false
	}
	if boot := &a.store.Boot; isDaemon && err == nil {
		u := a.unit(d.Name)
		if boot.Started[d.Name] != u.Invocation || u.Invocation == "" {
			u.known = false // Its event may not have come yet.
			u, a.unsaved = a.unit(d.Name), true
		}
		boot.Started[d.Name] = u.Invocation
		if d.Name == resource.Kubelet && !boot.Live {
			boot.Live = true
			if a.proposal != a.accepted {
				a.candidate = nil // What the boot left out was planned for an empty node.
			}
		}
		if boot.Live && a.store.State.Taints == nil {
			a.store.State.Taints = new(taints(a.target.Config))
		}
		a.milestone(shortName(d.Name), a.now)
		a.checks[d.Name] = &task{fresh: true, succeeded: a.now, due: a.now.Add(probing.every)}
	}
}

// overlap lets kubelet load while containerd does. kubelet dies if it finds no CRI,
// but it opens the cluster's CA first: withholding that file until containerd
// answers keeps it from asking too soon.
func (a *Agent) overlap() {
	runtime := resource.UnitID(resource.Containerd)
	// Should containerd outlast the lease, kubelet's death must not be blamed on a change.
	changing := a.store.State.Trial != nil && a.store.State.Current != 0
	if a.overlapping || changing || a.store.Boot.Live || a.runner.Outcome(runtime).Done || !slices.Contains(a.runner.Working(), runtime) {
		return
	}
	if len(a.plan.Waiting) == 0 && a.allowed(a.daemon(resource.Kubelet)) && a.Machine.Withhold(kubelet.CAPath) {
		a.overlapping = true
		a.again()
	}
}
