package config_test

import (
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
)

func TestHoldForBoot(t *testing.T) {
	toml := func(lines ...string) string {
		return node("containerd:\n  config: |\n    " + strings.Join(lines, "\n    "))
	}
	const (
		images = `[plugins."io.containerd.cri.v1.images"]`
		kata   = `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.kata.options]`
	)
	none, static := node("{}"), node("kubelet: {config: {cpuManagerPolicy: static, kubeReserved: {cpu: 1, memory: 1Gi}}}")
	for name, c := range map[string]struct{ booted, wanted, live, pending string }{
		"nothing that needs a boot": {none, node("kubelet: {config: {maxPods: 9}}"), node("kubelet: {config: {maxPods: 9}}"), ""},
		"the cluster":               {none, node("cluster: {name: other}"), none, "cluster"},
		"the node's name":           {none, node("featureGates: {InstanceIdNodeName: false}"), none, "featureGates.InstanceIdNodeName"},
		"a gate that was unset":     {none, node("featureGates: {FastImagePull: true}"), none, "featureGates.FastImagePull"},
		"local storage":             {none, node("instance: {localStorage: {strategy: RAID0}}"), none, "instance.localStorage"},
		"a volume":                  {none, agent("host: {volumes: [{device: xvdi, path: /a}], efa: true}"), agent("host: {efa: true}"), "host.volumes"},
		"a policy that is added": {
			none, node("kubelet: {config: {cpuManagerPolicy: static, maxPods: 9}}"),
			node("kubelet: {config: {maxPods: 9}}"), "kubelet.config.cpuManagerPolicy",
		},
		"a policy that is removed": {static, none, node("kubelet: {config: {cpuManagerPolicy: static, kubeReserved: {cpu: 1}}}"), "kubelet.config.cpuManagerPolicy, kubelet.config.kubeReserved.cpu"},
		"a reservation with no policy": {
			node("kubelet: {config: {kubeReserved: {cpu: 1}}}"), node("kubelet: {config: {kubeReserved: {cpu: 2}}}"),
			node("kubelet: {config: {kubeReserved: {cpu: 2}}}"), "",
		},
		"a reservation that comes with the policy": {none, static, node("kubelet: {config: {kubeReserved: {memory: 1Gi}}}"), "kubelet.config.cpuManagerPolicy, kubelet.config.kubeReserved.cpu"},
		"a flag keeps its place": {
			node("kubelet: {flags: [--v=1, --hostname-override=a, --max-pods=9]}"), node("kubelet: {flags: [--v=2, --max-pods=9]}"),
			node("kubelet: {flags: [--v=2, --hostname-override=a, --max-pods=9]}"), "kubelet.flags --hostname-override",
		},
		"two flags keep their places": {
			node("kubelet: {flags: [--root-dir=/a, --hostname-override=a, --v=1]}"), node("kubelet: {flags: [--v=1]}"),
			node("kubelet: {flags: [--root-dir=/a, --hostname-override=a, --v=1]}"), "kubelet.flags --hostname-override, kubelet.flags --root-dir",
		},
		"the snapshotter": {
			toml(images, "max_concurrent_downloads = 1"), toml(images, "max_concurrent_downloads = 2", `snapshotter = "native"`),
			toml(images, "max_concurrent_downloads = 2"), "containerd.config plugins.\"io.containerd.cri.v1.images\".snapshotter",
		},
		"containerd's socket": {none, toml("[grpc]", `address = "/run/other.sock"`), none, "containerd.config grpc.address"},
		"a new runtime":       {none, toml(kata, "SystemdCgroup = false"), toml(kata, "SystemdCgroup = false"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			load := func(text string) config.Config {
				result := loadSpecs(t, kubelet134, text)
				equal(t, result.Faults.Err(), nil)
				return result.Config
			}
			booted, wanted := load(c.booted), load(c.wanted)
			live, pending := config.HoldForBoot(booted, wanted)
			equal(t, meaning(t, live), meaning(t, load(c.live)))
			equal(t, strings.Join(pending, ", "), c.pending)
			equal(t, []config.Config{booted, wanted}, []config.Config{load(c.booted), load(c.wanted)})
			_, pending = config.HoldForBoot(booted, live)
			equal(t, pending, []string(nil))
		})
	}
}
