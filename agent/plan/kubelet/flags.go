package kubelet

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/resource/format"
)

// ArgsVariable is the variable that kubelet.service expands into the command line.
const ArgsVariable = "NODEADM_KUBELET_ARGS"

// environment names the node and plans the command line. It comes last, when
// the other steps have added their flags.
func (p *planner) environment(nodeIP netip.Addr) {
	name := p.nodeName()
	if name == "" {
		p.wait("the instance's PrivateDnsName, which is the node's name")
		return
	}
	p.plan.NodeName, p.plan.Labels = strings.ToLower(strings.TrimSpace(name)), p.labels()

	p.flags["--hostname-override"] = name
	p.flags["--node-ip"] = nodeIP.String()
	p.flags["--cloud-provider"] = "external"
	p.flags["--runtime-cgroups"] = "/runtime.slice/containerd.service"
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(p.plan.Labels)) {
		labels = append(labels, key+"="+p.plan.Labels[key])
	}
	p.flags["--node-labels"] = strings.Join(labels, ",")
	p.flags["--register-with-taints"] = strings.Join(p.cfg.Agent.Node.Taints, ",")

	var args []string
	for _, flag := range slices.Sorted(maps.Keys(p.flags)) {
		if value := p.flags[flag]; value != "" && Declared(p.cfg.Node.Kubelet, "", flag) == "" {
			args = append(args, flag+"="+value)
		}
	}
	args = append(args, p.cfg.Node.Kubelet.Flags...)
	p.write(EnvironmentPath, format.ArgsFile(ArgsVariable, args), format.Env,
		// Both count only when the node registers.
		format.Key{ArgsVariable, "--node-labels"}, format.Key{ArgsVariable, "--register-with-taints"})
}

func (p *planner) nodeName() string {
	name := p.facts.Lookups.PrivateDNSName
	if p.cfg.Node.FeatureGates[config.InstanceIDNodeName] {
		name = p.facts.Instance.ID
	}
	return cmp.Or(Declared(p.cfg.Node.Kubelet, "", "--hostname-override"), name)
}

func (p *planner) labels() map[string]string {
	labels := map[string]string{}
	if p.facts.Host.NvidiaGPU && p.facts.Host.Kubelet.AtLeast(1, 35) {
		labels["nvidia.com/gpu.present"] = "true"
	}
	instance := p.facts.Instance
	fill := strings.NewReplacer("<zone>", instance.Zone, "<region>", instance.Region,
		"<instance-id>", instance.ID, "<instance-type>", instance.Type, "<lifecycle>", instance.Lifecycle)
	for key, value := range p.cfg.Agent.Node.Labels {
		labels[key] = fill.Replace(value)
	}
	return labels
}

// Declared returns, as text, what the user gave a setting that has a config
// field, a flag, or both. As for kubelet, the last flag beats the field.
func Declared(user config.Kubelet, field, flag string) string {
	for _, arg := range slices.Backward(user.Flags) {
		if name, value, hasValue := strings.Cut(arg, "="); name == flag && hasValue {
			return value
		} else if name == flag {
			return "true"
		}
	}
	if value := user.Config[field]; value != nil {
		return fmt.Sprint(value)
	}
	return ""
}
