package config

import (
	"reflect"

	"github.com/nodeward/nodeward/agent/config/ctrconfig"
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
	delete(now, key)
	if now == nil {
		now = map[string]bool{}
	}
	if on, ok := was[key]; ok {
		now[key] = on
	}
	return now
}

func (h *holder) containerd() {
	// Both have passed Load, so they parse.
	was, _ := ctrconfig.Parse(h.booted.Node.Containerd.Config)
	now, _ := ctrconfig.Parse(h.live.Node.Containerd.Config)
	snapshotter := ctrconfig.Plugin(ctrconfig.Images, "snapshotter")
	keys := []format.Key{{"root"}, {"state"}, {"grpc", "address"}, snapshotter}
	if !reflect.DeepEqual(snapshotter.Get(was), snapshotter.Get(now)) {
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
