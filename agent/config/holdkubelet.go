package config

import (
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config/kubeletrules"
	"github.com/nodeward/nodeward/agent/resource/format"
)

func (h *holder) kubelet() {
	fields := []string{"cgroupDriver", "cgroupRoot", "cgroupsPerQOS", "cpuManagerPolicy", "cpuManagerPolicyOptions",
		"memoryManagerPolicy", "reservedMemory", "podLogsDir", "providerID"}
	// A manager's checkpoint records what was reserved, and kubelet will not start if that differs.
	if h.uses("cpuManagerPolicy", "static") {
		fields = append(fields, "reservedSystemCPUs", "kubeReserved.cpu", "systemReserved.cpu", "kubeReservedCgroup", "systemReservedCgroup")
	}
	if h.uses("memoryManagerPolicy", "Static") {
		fields = append(fields, "kubeReserved.memory", "systemReserved.memory", "evictionHard")
		hold(h, "kubelet.maxPodsExpression", h.booted.Node.Kubelet.MaxPodsExpression, &h.live.Node.Kubelet.MaxPodsExpression)
		hold(h, "node.podNetwork", h.booted.Agent.Node.PodNetwork, &h.live.Agent.Node.PodNetwork)
	}
	if slices.ContainsFunc(h.pending, func(name string) bool { return strings.HasSuffix(name, ".snapshotter") }) {
		fields = append(fields, "imageServiceEndpoint")
	}
	was, now := &h.booted.Node.Kubelet, &h.live.Node.Kubelet
	if now.Config == nil {
		now.Config = Tree{}
	}
	flags := []string{"hostname-override", "root-dir"}
	for _, field := range fields {
		key := format.Key(strings.Split(field, "."))
		if value := key.Get(now.Config); hold(h, "kubelet.config."+field, key.Get(was.Config), &value) {
			key.Set(now.Config, value)
		}
		if flag := kubeletrules.FlagFor(key[0]); flag != "" {
			flags = append(flags, flag)
		}
	}
	h.kubeletFlags(flags)
}

// uses reports whether either config sets a kubelet field to value, in any way.
func (h *holder) uses(field, value string) bool {
	return slices.ContainsFunc([]Kubelet{h.booted.Node.Kubelet, h.live.Node.Kubelet}, func(k Kubelet) bool {
		return k.Config[field] == value || slices.Contains(k.Flags, "--"+kubeletrules.FlagFor(field)+"="+value)
	})
}

// kubeletFlags puts the named flags back where they stood, so that a command
// line with no other change is the same as before.
func (h *holder) kubeletFlags(names []string) {
	was, now := h.booted.Node.Kubelet.Flags, h.live.Node.Kubelet.Flags
	var held []string
	for _, name := range names {
		if set := flagsNamed(now, name); hold(h, "kubelet.flags --"+name, flagsNamed(was, name), &set) {
			held = append(held, name)
		}
	}
	isHeld := func(flag string) bool { return slices.Contains(held, flagName(flag)) }
	now = slices.DeleteFunc(now, isHeld)
	for i, flag := range was {
		if isHeld(flag) {
			now = slices.Insert(now, min(i, len(now)), flag)
		}
	}
	h.live.Node.Kubelet.Flags = now
}

func flagName(flag string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
	return name
}

func flagsNamed(flags []string, name string) (named []string) {
	for _, flag := range flags {
		if flagName(flag) == name {
			named = append(named, flag)
		}
	}
	return named
}
