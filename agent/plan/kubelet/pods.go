package kubelet

import (
	"fmt"
	"strconv"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/maxpods"
	"github.com/nodeward/nodeward/agent/facts/instancetype"
)

const (
	// defaultPods is kubelet's own limit.
	defaultPods = 110
	// hostNetworkPods are the CNI's agent and kube-proxy, which take no address.
	hostNetworkPods = 2

	// Memory is reserved by this formula, in MiB. Autoscalers predict it.
	reservedPerPod, reservedBase = 11, 255
	evictionThreshold            = 100
)

// pods returns the number of pods that the node is sized for. A maxPods of the
// user's takes its place as kubelet's limit, but not in the reservation.
func (p *planner) pods() (pods int, known bool) {
	mode, expression := p.cfg.Agent.Node.PodNetwork, p.cfg.Node.Kubelet.MaxPodsExpression
	limits, known := instancetype.Lookup(p.facts.Instance.Type)
	if asked := p.facts.Lookups.Limits; !known && asked != nil {
		limits, known = instancetype.Limits{ENIs: asked.ENIs, IPv4PerENI: asked.IPv4PerENI}, true
	}
	if !known && (mode != config.Overlay || expression != "") {
		return 0, false
	}
	if limits.ENIs == 0 && mode != config.Overlay {
		p.warn("EC2 did not give the network limits of %s, so the node is sized for %d pods: "+
			"allow ec2:DescribeInstanceTypes in the node's role", p.facts.Instance.Type, defaultPods)
		return defaultPods, true
	}
	if mode == config.PrefixDelegation && limits.Xen {
		p.warn("node.podNetwork is %s, but %s is no Nitro instance and gets no prefixes: the node is sized for %s",
			mode, p.facts.Instance.Type, config.VPCCNI)
		mode = config.VPCCNI
	}
	pods = podsOf(mode, limits, p.facts.Host.CPUs)

	memory := int(p.facts.Host.Memory >> 20)
	inHalfTheRAM := max((memory/2-reservedBase)/reservedPerPod, 1+hostNetworkPods)
	if expression != "" {
		result, err := maxpods.Evaluate(expression, maxpods.Vars{DefaultENIs: limits.ENIs, IPsPerENI: limits.IPv4PerENI, MaxPods: pods})
		if err == nil {
			if declared, _ := strconv.Atoi(Declared(p.cfg.Node.Kubelet, "maxPods", "--max-pods")); declared > 0 {
				result = min(result, declared)
			}
			if memory > 0 {
				result = min(result, inHalfTheRAM)
			}
			return result, true
		}
		p.warn("spec.kubelet.maxPodsExpression is set aside for the standard %d pods: %v", pods, err)
	}
	// kubelet does not start with more reserved than the machine has.
	if memory > 0 && reservedMemory(pods)+evictionThreshold >= memory {
		pods = min(pods, inHalfTheRAM)
	}
	return pods, true
}

// podsOf returns how many pods a pod network has addresses for.
func podsOf(mode config.PodNetwork, limits instancetype.Limits, cpus int) int {
	secondary := limits.IPv4PerENI - 1 // An interface's first address is its own.
	switch mode {
	case config.PrefixDelegation:
		const perPrefix, manyCPUs, onManyCPUs = 16, 30, 250
		ceiling := defaultPods
		if cpus >= manyCPUs {
			ceiling = onManyCPUs
		}
		return min(limits.ENIs*secondary*perPrefix+hostNetworkPods, ceiling)
	case config.CustomNetworking:
		return (limits.ENIs-1)*secondary + hostNetworkPods
	case config.CiliumENI:
		const ciliumsOwn = 2 // Its router and its health endpoint.
		return limits.ENIs*secondary - ciliumsOwn + hostNetworkPods
	case config.Overlay:
		return defaultPods
	default:
		return limits.ENIs*secondary + hostNetworkPods
	}
}

func reservedMemory(pods int) int { return reservedPerPod*pods + reservedBase }

// reserved returns kubeReserved. Of the CPUs it takes 6% of the first, 1% of
// the second, 0.5% of the next two and 0.25% of the rest.
func reserved(pods, cpus int) config.Tree {
	within := func(from, to int) int { return max(min(cpus, to)-from, 0) }
	millicores := 60*within(0, 1) + 10*within(1, 2) + 5*within(2, 4) + 5*within(4, cpus)/2
	return config.Tree{
		"cpu":               fmt.Sprintf("%dm", millicores),
		"ephemeral-storage": "1Gi",
		"memory":            fmt.Sprintf("%dMi", reservedMemory(pods)),
	}
}
