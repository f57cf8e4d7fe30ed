package config_test

import (
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/ctrconfig"
)

func TestLaterDocumentsWin(t *testing.T) {
	got := loadSpecs(t, kubelet134, node(`kubelet:
  config: {maxPods: 1, clusterDNS: [10.0.0.1, 10.0.0.2], kubeReserved: {cpu: 1, memory: 1Gi}, resolvConf: /a}
  flags: [--v=1]
containerd:
  config: "[plugins.'io.containerd.grpc.v1.cri']\nmax_concurrent_downloads = 1\nmax_container_log_line_size = 1"
  baseRuntimeSpec: {process: {cwd: /, rlimits: [{type: A, hard: 1}]}}
instance: {network: {nameservers: [10.0.0.1]}, localStorage: {strategy: RAID0}}`), node(`cluster: {name: "", cidr: 172.20.0.0/16}
featureGates: {InstanceIdNodeName: false}
kubelet:
  config: {maxPods: 0, clusterDNS: [10.0.0.3], kubeReserved: {cpu: 2}, resolvConf: ""}
  flags: [--v=2]
containerd:
  config: "[plugins.'io.containerd.cri.v1.images']\nmax_concurrent_downloads = 2"
  baseRuntimeSpec: {process: {rlimits: [{type: B, hard: 18446744073709551615}]}}
instance: {network: {nameservers: []}, localStorage: {}}`))
	equal(t, got.Faults.Err(), nil)
	c := got.Config.Node
	equal(t, []string{c.Cluster.Name, c.Cluster.CIDR}, []string{"orchard", "172.20.0.0/16"})
	equal(t, c.FeatureGates[config.InstanceIDNodeName], false)
	equal(t, c.Kubelet.Config, config.Tree{
		"maxPods": int64(0), "clusterDNS": []any{"10.0.0.3"}, "kubeReserved": config.Tree{"cpu": "2", "memory": "1Gi"}, "resolvConf": "",
	})
	equal(t, c.Kubelet.Flags, []string{"--v=1", "--v=2"})
	equal(t, containerdValue(t, got.Config, ctrconfig.Images, "max_concurrent_downloads"), int64(2))
	equal(t, containerdValue(t, got.Config, ctrconfig.Runtime, "max_container_log_line_size"), int64(1))
	equal(t, c.Containerd.BaseRuntimeSpec["process"], config.Tree{"cwd": "/", "rlimits": []any{config.Tree{"type": "B", "hard": uint64(1<<64 - 1)}}})
	equal(t, c.Instance.Network.Nameservers, []string{"10.0.0.1"})
	equal(t, c.Instance.LocalStorage.Strategy, config.RAID0)
}

func TestADropInMendsAValue(t *testing.T) {
	got := loadSpecs(t, kubelet134, node("kubelet: {config: {maxPods: many}}"), node("kubelet: {config: {maxPods: 20}}"))
	equal(t, verdict(got), 'a')
	equal(t, got.Config.Node.Kubelet.Config["maxPods"], int64(20))
}

func TestDropInsReplaceUserDataThatCannotBoot(t *testing.T) {
	load := func(userData string) config.Result {
		return config.Load([]config.Layer{
			{Name: "user-data", Data: []byte(userData)}, {Name: "drop-in", Data: readFile(t, inputs, "plain.yaml")},
		}, kubelet134)
	}
	got := load(node("kubelet: ["))
	equal(t, verdict(got), 'a')
	equal(t, got.Config.Node.Cluster.Name, "orchard")
	equal(t, verdict(load(node("kubelet: {flags: [--register-with-taints=a:NoSchedule"))), 'x')
}

func TestProfiles(t *testing.T) {
	texts := []string{agent(`tags:
  profiles:
    debug: {kubelet: {config: {logging: {verbosity: 4}}}, node: {labels: {a: profile}}}
    broken: {kubelet: {config: {imageGCLowThresholdPercent: 90}}}`), node("kubelet: {flags: [--node-labels=a=drop-in]}")}
	got := loadSpecs(t, config.Options{Profile: "debug"}, texts...)
	equal(t, got.Config.Node.Kubelet.Config, config.Tree{"logging": config.Tree{"verbosity": int64(4)}})
	equal(t, got.Config.Agent.Node.Labels["a"], "profile")
	equal(t, verdict(got), 'a')
	equal(t, strings.Contains(got.Faults[0].Message, `with the profile "broken"`), true)
	equal(t, verdict(loadSpecs(t, config.Options{Profile: "broken"}, texts...)), 'x')
	equal(t, loadSpecs(t, config.Options{Profile: "debgu"}, texts...).Faults[1].Suggestion, `did you mean "debug"?`)
}

func TestWhatMayYetBeSuppliedIsNoFaultBeforeLaunch(t *testing.T) {
	for text, want := range map[string]int{
		"#!/bin/sh\n/etc/eks/bootstrap.sh orchard":     0,
		"#!/bin/sh\n# nodeadm does the rest\ndate":     1,
		agent("sources: [s3://bucket/cluster.yaml]"):   0,
		agent("sources: [s3://bucket/a.yaml]\nhots: "): 1,
		node("cluster: {name: orchard}"):               3,
	} {
		layers := []config.Layer{{Name: "user-data", Data: []byte(text)}}
		if faults, _ := config.Load(layers, kubelet134).BeforeLaunch(layers); len(faults) != want {
			t.Errorf("%s\nwant %d faults, got %v", text, want, faults.Err())
		}
	}
}
