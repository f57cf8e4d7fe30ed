package host

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource"
)

// kubeletSysctls are those that kubelet, with protectKernelDefaults, dies without.
func kubeletSysctls() map[string]string {
	return map[string]string{
		"kernel.keys.root_maxbytes": "25000000",
		"kernel.keys.root_maxkeys":  "1000000",
		"kernel.panic":              "10",
		"kernel.panic_on_oops":      "1",
		"vm.overcommit_memory":      "1",
		"vm.panic_on_oom":           "0",
	}
}

// imageSysctls are those that workloads have come to expect of EKS's images.
func imageSysctls() map[string]string {
	return map[string]string{
		"fs.inotify.max_user_instances": "8192",
		"fs.inotify.max_user_watches":   "524288",
		"kernel.pid_max":                "4194304",
		"vm.max_map_count":              "524288",
		// The ports of kubelet, kube-proxy and EKS's add-ons, which containerd's
		// streaming server could otherwise pick at random.
		resource.ReservedPorts: "2703,9808,9809,10249,10250,10256,61678,61679",
	}
}

// sysctls plans the kernel's settings for now, and a file for the next boot, so
// that kubelet can start then even if the agent does not.
func (p *planner) sysctls() {
	required, defaults := kubeletSysctls(), imageSysctls()
	if kubelet.Declared(p.cfg.Node.Kubelet, "protectKernelDefaults", "--protect-kernel-defaults") == "false" {
		clear(required) // kubelet then sets them itself.
	}
	beforeKubelet := resource.Order{Blocks: unitIDs(resource.Kubelet)}
	// Hardened images turn forwarding off, and no pod has a network without it.
	wanted := map[string]resource.Sysctl{"net.ipv4.ip_forward": {Order: beforeKubelet, Value: "1", Optional: true}}
	for name, value := range required {
		wanted[name] = resource.Sysctl{Order: beforeKubelet, Value: value}
	}
	afterModules := resource.Order{Needs: p.planned("module"), Blocks: beforeKubelet.Blocks} // One may bring the setting.
	for _, written := range slices.Sorted(maps.Keys(p.cfg.Agent.Host.Sysctls)) {
		name, value := resource.SysctlName(written), words(p.cfg.Agent.Host.Sysctls[written])
		if needed, isRequired := required[name]; isRequired {
			if value != needed {
				p.warn("host.sysctls.%s is set aside: kubelet does not start unless it is %s, or protectKernelDefaults is false", name, needed)
			}
			continue
		}
		if name == resource.ReservedPorts {
			value = strings.Trim(defaults[name]+","+value, ",")
		}
		delete(defaults, name)
		wanted[name] = resource.Sysctl{Order: afterModules, Value: value, Optional: true, Undo: true}
	}

	former := resource.FormerSysctls{Except: slices.Sorted(maps.Keys(wanted))}
	var file []string
	for _, name := range former.Except {
		sysctl := wanted[name]
		sysctl.Name = name
		p.add(sysctl)
		file = append(file, name+" = "+sysctl.Value)
	}
	p.add(former)
	p.add(resource.SysctlDefaults{Order: resource.Order{Needs: []resource.ID{former.ID()}, Blocks: unitIDs(resource.Containerd)}, Values: defaults})
	p.write(resource.File{Path: "/etc/sysctl.d/99-nodeward.conf", Content: lines(file...)})
}

// modules plans the user's kernel modules. Those that every node needs are in
// the package's modules-load.d.
func (p *planner) modules() {
	modules := p.cfg.Agent.Host.Modules
	for _, name := range modules {
		p.add(resource.Module{Name: name})
	}
	if len(modules) > 0 {
		p.write(resource.File{Path: "/etc/modules-load.d/nodeward-host.conf", Content: lines(modules...)})
	}
}

// efa plans what the Elastic Fabric Adapter needs beyond the image's driver:
// RDMA pins memory, and containers inherit containerd's limit on that.
func (p *planner) efa() {
	if !p.cfg.Agent.Host.EFA {
		return
	}
	driver := resource.Module{Name: "efa"}
	p.add(driver)
	p.add(resource.EFA{Order: resource.Order{Needs: []resource.ID{driver.ID()}}})
	p.write(resource.File{
		Path:    unitDir + resource.Containerd + ".d/20-nodeward-efa.conf",
		Content: lines("[Service]", "LimitMEMLOCK=infinity"),
		Readers: []string{resource.Containerd},
	})
}
