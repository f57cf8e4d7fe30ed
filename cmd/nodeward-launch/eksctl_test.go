package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/input"
)

func group(t *testing.T, name string) (config.Config, []string) {
	t.Helper()
	data := generate(readFile(t, clusterFile), "--nodegroup", name).ok(t)
	checked(t, data)
	return decoded(t, data)
}

func TestNodeGroup(t *testing.T) {
	c, scripts := group(t, "batch")
	equal(t, c.Agent, config.AgentSpec{
		Node: config.Node{
			Labels: map[string]string{"team": "pears", "release": "1.10", "alpha.eksctl.io/cluster-name": "orchard", "alpha.eksctl.io/nodegroup-name": "batch"},
			Taints: []string{"dedicated=batch:NoSchedule", "slow:NoExecute"},
		},
		Host: config.Host{EFA: true, SSMAgent: new(true)},
	})
	equal(t, c.Node.Kubelet.Config, config.Tree{"maxPods": int64(20), "clusterDNS": []any{"169.254.20.10"}, "kubeReserved": config.Tree{"cpu": "300m"}})
	equal(t, scripts, []string{"#!/bin/bash\necho one\n", "#!/bin/bash\necho 'zwei, süß'\n"})
}

func TestOverrideAsNodeConfig(t *testing.T) {
	c, scripts := group(t, "managed")
	equal(t, c.Node.Kubelet.Flags, []string{"--v=3"})
	equal(t, scripts, nil)
}

func TestOverrideAsScriptFindsEksctlsVariables(t *testing.T) {
	c, scripts := group(t, "older")
	equal(t, c.Agent.Node.Taints, []string{"legacy=true:NoSchedule"})
	equal(t, c.Agent.Node.Labels["node-lifecycle"], "<lifecycle>")
	dir := t.TempDir()
	moved := strings.NewReplacer("/var/lib/cloud", dir, "/etc/eksctl", dir, "/etc/eks/bootstrap.sh", "echo").Replace(strings.Join(scripts, ""))
	out, _ := exec.Command("bash", "-euc", moved).CombinedOutput()
	equal(t, string(out), "orchard --kubelet-extra-args --node-labels=alpha.eksctl.io/cluster-name=orchard,alpha.eksctl.io/nodegroup-name=older,release=1.10,team=pears\n")
}

func TestClusterFileFaultsNameTheirLines(t *testing.T) {
	const group = "nodeGroups:\n- name: a\n" // What follows is on line 6.
	for text, want := range map[string]string{
		"nodegroups: []":                                     `stdin:4: nodegroups: unknown field; did you mean "nodeGroups"?`,
		group + "  lables: {}":                               `stdin:6: nodeGroups.lables: unknown field; did you mean "labels"?`,
		group + "  ssh: {enableSSM: true}":                   `stdin:6: nodeGroups.ssh.enableSSM: unknown field`,
		group + "  maxPodsPerNode: many":                     "stdin:6: nodeGroups.maxPodsPerNode: wants an integer",
		group + "  labels:\n    a: b\n    c: d e":            `stdin:8: nodeGroups.labels: the label "c=d e" has an invalid value`,
		group + "  taints:\n    a: b:NoShedule":              `stdin:7: nodeGroups.taints: the taint "a=b:NoShedule"`,
		group + "  taints:\n  - {key: a, efect: NoSchedule}": "stdin:7: nodeGroups.taints.efect: unknown field",
		group + "  kubeletExtraConfig:\n    maxPod: 3":       "stdin:7: nodeGroups.kubeletExtraConfig.maxPod: is not a field",
		group + "  amiFamily: Bottlerocket":                  "stdin:6: nodeGroups.amiFamily: Bottlerocket is not supported",
		group + "  amiFamily: AmazonLinux2032":               `did you mean "AmazonLinux2023"?`,
		group + "  containerRuntime: dockerd":                `stdin:6: nodeGroups.containerRuntime: "dockerd" is not supported`,
		group + "- name: a":                                  "stdin:6: nodeGroups.name: is also that of the group on line 5",
		group + "- name: b":                                  "pick one with --nodegroup: a, b",
		group + "\tlabels: {}":                               "stdin:6: is not valid YAML: a tab",
		"managedNodeGroups:\n- {name: a, clusterDNS: x}":     "stdin:5: managedNodeGroups.clusterDNS: unknown field",
		"addons: []": "has no nodeGroups",
		group + "  overrideBootstrapCommand: |\n    kind: NodeConfig\n    apiVersion: node.eks.aws/v1alpha1\n    spec: {kublet: {}}": "stdin:9: nodeGroups.overrideBootstrapCommand: spec.kublet: unknown field",
		group + "  overrideBootstrapCommand: . /var/lib/cloud/scripts/eksctl/bootstrap.helper.sh; echo $INSTANCE_ID":                 "takes INSTANCE_ID from eksctl's helper script",
	} {
		generate(eksctlHeader+text+"\n").refused(t, want)
	}
	generate(eksctlHeader+group+"  labels: {a: 'b,c=d'}").refused(t, `the label "a=b,c=d" has an invalid value`)
	generate(eksctlHeader+group+"\tlabels: {}", "--nodegroup", "a").refused(t, "stdin:6: is not valid YAML")
	generate(readFile(t, clusterFile), "--nodegroup", "bacth").refused(t, `did you mean "batch"?`)
}

func TestClusterFileAsPeopleSaveIt(t *testing.T) {
	text, details := readFile(t, clusterFile), readFile(t, plain)
	want := generate(text, "--nodegroup", "batch").ok(t)
	equal(t, generate("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"), "--nodegroup", "batch").ok(t), want)
	for _, joined := range []string{text + "---\n" + details, details + "---\n" + text} {
		equal(t, launch(joined, "userdata", "-f", "-", "--nodegroup", "batch").ok(t), want)
	}
}

func TestEksctlsExamples(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/userdata/clusterconfig/*.yaml")
	if len(paths) == 0 {
		t.Skip("no samples in ../shared/userdata")
	}
	for _, path := range paths {
		files, err := input.Read([]string{path}, nil)
		equal(t, err, nil)
		for _, g := range files.Cluster.Groups {
			c := checked(t, generate(readFile(t, path), "--nodegroup", g.Name).ok(t))
			equal(t, c.Agent.Node.Labels["alpha.eksctl.io/nodegroup-name"], g.Name)
			equal(t, len(c.Agent.Node.Taints), len(g.Taints))
		}
	}
}
