package e2e

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

func setTags(n *bed.Node, tags map[string]string) {
	n.Update(func(i *fakecloud.Instance) { i.Tags = maps.Clone(tags) })
}

func TestTagsSetLabelsAndPickAProfile(t *testing.T) {
	t.Parallel()
	n := bed.Join(t, bed.AgentConfig(`
tags:
  labels: {Team: example.com/team}
  profiles:
    debug: {kubelet: {config: {logging: {verbosity: 3}}}}`))
	pod := n.RunPod(t)
	daemons, containerd := n.Undisturbed(t, "kubelet", "containerd"), n.Undisturbed(t, "containerd")
	n.Cluster.Kubectl(t, "label", "node", n.Name, "example.com/theirs=kept")

	tagged := time.Now()
	setTags(n, map[string]string{"nodeward:label:pool": "blue", "Team": "ml", "nodeward:label:bad": "x --v=9 $(touch /run/ran)"})
	n.WaitLabel(t, "tags.nodeward.dev/pool", "blue")
	t.Logf("tag to label: %v", time.Since(tagged))
	n.WaitLabel(t, "example.com/team", "ml")
	n.Until(t, "nodeward status | grep -F nodeward:label:bad")
	n.Run(t, "! grep -rF -e --v=9 /etc/eks/kubelet /etc/kubernetes && test ! -e /run/ran")
	daemons(t)

	setTags(n, map[string]string{"Team": "ml", "nodeward:profile": "debug"})
	n.WaitLabel(t, "tags.nodeward.dev/pool", "")
	n.Until(t, "nodeward history | grep -F verbosity && nodeward status")
	if live := n.Run(t, `cat /etc/kubernetes/kubelet/config.json.d/*`); !strings.Contains(live, `"verbosity": 3`) {
		t.Errorf("kubelet's drop-ins lack the profile:\n%s", live)
	}
	if starts := strings.Count(n.Journal(t, "kubelet"), "Started kubelet.service"); starts != 2 {
		t.Errorf("kubelet was started %d times, want once at boot and once for the profile", starts)
	}
	n.WaitLabel(t, "example.com/theirs", "kept")
	containerd(t)
	pod.Undisturbed(t)
}

func TestTagsOutliveAnOutageAndARestart(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	n := bed.Join(t, bed.Instance(func(i *fakecloud.Instance) { i.Tags["nodeward:label:pool"] = "blue" }))
	n.WaitLabel(t, "tags.nodeward.dev/pool", "blue")
	daemons := n.Undisturbed(t, "kubelet", "containerd")
	n.Cluster.Cloud.Inject(fakecloud.Fault{Op: "imds:meta-data/tags", From: n.Instance, Status: 500})
	n.Run(t, "systemctl restart nodeward")
	for range 30 {
		if node, err := n.Object(); err != nil || node.Labels["tags.nodeward.dev/pool"] != "blue" {
			t.Fatalf("the labels became %v, %v", node.Labels, err)
		}
		time.Sleep(time.Second)
	}
	daemons(t)
}
