package config

import (
	"reflect"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config/ctrconfig"
	"github.com/nodeward/nodeward/agent/config/kubeletrules"
	"github.com/nodeward/nodeward/agent/resource/format"
)

// HoldForBoot returns wanted, but with every setting that needs an empty node
// as it was in booted. pending names the settings that this held back.
func HoldForBoot(booted, wanted Config) (live Config, pending []string) {
	h := holder{booted: booted.Clone(), live: wanted.Clone()}
	was, now := &h.booted, &h.live
	hold(&h, "cluster", was.Node.Cluster, &now.Node.Cluster)
	hold(&h, "instance.localStorage", was.Node.Instance.LocalStorage, &now.Node.Instance.LocalStorage)
	hold(&h, "host.volumes", was.Agent.Host.Volumes, &now.Agent.Host.Volumes)
	hold(&h, "host.cgroups", was.Agent.Host.Cgroups, &now.Agent.Host.Cgroups)
	for _, gate := range []string{InstanceIDNodeName, FastImagePull} {
		if on := now.Node.FeatureGates[gate]; hold(&h, "featureGates."+gate, was.Node.FeatureGates[gate], &on) {
			now.Node.FeatureGates = restore(now.Node.FeatureGates, was.Node.FeatureGates, gate)
		}
	}
	h.containerd()
	h.kubelet()
	return h.live.Clone(), h.pending
}

type holder struct {
	booted, live Config
	pending      []string
}

// hold puts a value back as it was, and reports whether it had changed.
func hold[T any](h *holder, name string, was T, now *T) bool {
	if reflect.DeepEqual(was, *now) {
		return false
	}
	*now, h.pending = was, append(h.pending, name)
	return true
}

func restore(now, was map[string]bool, key string) map[string]bool {
	if delete(now, key); now == nil {
		now = map[string]bool{}
	}
	if on, ok := was[key]; ok {
		now[key] = on
	}
	return now
}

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
	for _, flag := range flags {
		if set := flagsNamed(now.Flags, flag); hold(h, "kubelet.flags --"+flag, flagsNamed(was.Flags, flag), &set) {
			now.Flags = replaceFlags(now.Flags, flag, set, slices.IndexFunc(was.Flags, isFlag(flag)))
		}
	}
}

// uses reports whether either config sets a kubelet field to value, in any way.
func (h *holder) uses(field, value string) bool {
	return slices.ContainsFunc([]Kubelet{h.booted.Node.Kubelet, h.live.Node.Kubelet}, func(k Kubelet) bool {
		return k.Config[field] == value || slices.Contains(k.Flags, "--"+kubeletrules.FlagFor(field)+"="+value)
	})
}

func isFlag(name string) func(string) bool {
	return func(flag string) bool { return strings.HasPrefix(flag+"=", "--"+name+"=") }
}

func flagsNamed(flags []string, name string) (named []string) {
	for _, flag := range flags {
		if isFlag(name)(flag) {
			named = append(named, flag)
		}
	}
	return named
}

// replaceFlags puts the flags back where they stood, so that a command line
// with no other change is the same as before.
func replaceFlags(flags []string, name string, with []string, at int) []string {
	flags = slices.DeleteFunc(flags, isFlag(name))
	return slices.Insert(flags, min(max(at, 0), len(flags)), with...)
}

func (h *holder) containerd() {
	// Both have passed Load, so they parse.
	was, _ := ctrconfig.Parse(h.booted.Node.Containerd.Config)
	now, _ := ctrconfig.Parse(h.live.Node.Containerd.Config)
	keys := []format.Key{{"root"}, {"state"}, ctrconfig.Plugin(ctrconfig.Images, "snapshotter")}
	if !reflect.DeepEqual(keys[2].Get(was), keys[2].Get(now)) {
		keys = append(keys, format.Key{"proxy_plugins"}, ctrconfig.Plugin(ctrconfig.Images, "disable_snapshot_annotations"))
	}
	runtimes := ctrconfig.Plugin(ctrconfig.Runtime, "containerd", "runtimes")
	for _, key := range format.Changed(was, now) {
		if len(key) <= len(runtimes)+1 || !key.Under(runtimes) || key[len(key)-1] != "SystemdCgroup" && key[len(key)-1] != "snapshotter" {
			continue
		}
		// A runtime that is new runs no pods yet, and one that is gone needs no settings.
		runtime := key[:len(runtimes)+1]
		if name := runtime[len(runtimes)]; name == "runc" || name == "nvidia" || runtime.Get(was) != nil && runtime.Get(now) != nil {
			keys = append(keys, key)
		}
	}
	before := len(h.pending)
	for _, key := range keys {
		if value := key.Get(now); hold(h, "containerd.config "+key.String(), key.Get(was), &value) {
			key.Set(now, value)
		}
	}
	if len(h.pending) == before {
		return
	}
	h.live.Node.Containerd.Config = h.booted.Node.Containerd.Config
	if text, err := format.TOML.Encode(now); err == nil && len(format.Changed(was, now)) > 0 {
		h.live.Node.Containerd.Config = string(text)
	}
}
