package plan

import (
	"fmt"
	"maps"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan/containerd"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource/format"
)

// CgroupsLabel says which cgroup version runs, on a node with host.cgroups.
const CgroupsLabel = "nodeward.dev/cgroups"

// agreeOnCgroups spells host.cgroups out as the rest of config: a label, and
// one cgroup driver for both daemons, whichever of them the user told.
func agreeOnCgroups(cfg config.Config, host facts.Host) (_ config.Config, warnings []string, err error) {
	wanted, running := cfg.Agent.Host.Cgroups, host.Cgroups
	refusesV1 := running == "v1" && host.Kubelet.AtLeast(1, 35)
	if wanted == "" && refusesV1 && kubelet.Declared(cfg.Node.Kubelet, "failCgroupV1", "--fail-cgroupv1") != "false" {
		warnings = append(warnings, "the machine runs cgroup v1, on which kubelet does not start from 1.35 on: "+
			"use an image with cgroup v2, or set host.cgroups to v1")
	}
	if wanted == "" || running == "" {
		return cfg, warnings, nil
	}
	if wanted != running {
		argument := map[string]int{"v1": 0, "v2": 1}[wanted]
		warnings = append(warnings, fmt.Sprintf("host.cgroups is %s, but the machine runs cgroup %s: "+
			"use an image whose kernel command line has systemd.unified_cgroup_hierarchy=%d", wanted, running, argument))
	}
	labels := map[string]string{CgroupsLabel: running}
	maps.Copy(labels, cfg.Agent.Node.Labels)
	cfg.Agent.Node.Labels = labels

	settings := config.Tree{}
	if refusesV1 {
		settings["failCgroupV1"] = false
	}
	ofKubelet := kubelet.Declared(cfg.Node.Kubelet, "cgroupDriver", "--cgroup-driver")
	switch ofContainerd := containerd.CgroupDriver(cfg, host); {
	case ofKubelet == "" && ofContainerd != "":
		settings["cgroupDriver"] = ofContainerd
	case ofKubelet != "" && ofContainerd == "":
		cfg.Node.Containerd.Config, err = containerd.WithCgroupDriver(cfg, host, ofKubelet)
	case ofKubelet != ofContainerd:
		warnings = append(warnings, fmt.Sprintf("kubelet's cgroup driver is %s and containerd's is %s: "+
			"set only one of cgroupDriver and SystemdCgroup, and the other follows", ofKubelet, ofContainerd))
	}
	format.Merge(settings, cfg.Node.Kubelet.Config)
	cfg.Node.Kubelet.Config = settings
	return cfg, warnings, err
}
