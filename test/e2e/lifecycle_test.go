package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// announce sets a path of the instance's metadata, or for "" removes it.
func announce(n *bed.Node, path, value string) {
	n.Update(func(i *fakecloud.Instance) {
		if delete(i.Metadata, path); value != "" {
			i.Metadata[path] = value
		}
	})
}

func waitNotice(t *testing.T, n *bed.Node, reason string, cordoned bool) {
	t.Helper()
	n.WaitObject(t, func(node *corev1.Node) error {
		if c := bed.Condition(node, "InterruptionNotice"); c.Reason != reason || node.Spec.Unschedulable != cordoned {
			return fmt.Errorf("the condition is %+v and the cordon %v, want %s and %v", c, node.Spec.Unschedulable, reason, cordoned)
		}
		return nil
	})
	if reason == "NoNotice" {
		return
	}
	bed.Eventually(t, n.Patience(), func() error {
		_, metrics := n.Get(t, "/metrics")
		var events corev1.EventList
		err := n.Cluster.Do("GET", "/api/v1/events?fieldSelector=reason="+reason+",involvedObject.name="+n.Name, nil, &events)
		if inMetrics := strings.Contains(metrics, `nodeward_lifecycle_notices{kind="`+reason+`"} 1`); err != nil || len(events.Items) != 1 || !inMetrics {
			return fmt.Errorf("%s: %d Events (%w); in the metrics: %v", reason, len(events.Items), err, inMetrics)
		}
		return nil
	})
}

func TestNoticesCordonAndDrain(t *testing.T) {
	t.Parallel()
	n := bed.Join(t, bed.AgentConfig("lifecycle: {rebalanceRecommendation: cordon, spotInterruption: drain}"))
	plain := n.RunPod(t)
	daemon := n.RunPod(t, func(p *corev1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "d", UID: "d"}}
	})
	if bed.Soaking() {
		announce(n, fakecloud.TargetStatePath, "Terminated")
		waitNotice(t, n, "AutoScalingTermination", false)
		announce(n, fakecloud.TargetStatePath, "InService")
		announce(n, fakecloud.RebalancePath, fakecloud.RebalanceNotice)
		waitNotice(t, n, "RebalanceRecommendation", true)
		plain.Undisturbed(t)
		announce(n, fakecloud.RebalancePath, "")
		waitNotice(t, n, "NoNotice", false)
	}

	announce(n, fakecloud.SpotPath, fakecloud.SpotNotice)
	waitNotice(t, n, "SpotInterruption", true)
	bed.Eventually(t, n.Patience(), func() error {
		if _, err := plain.Object(); err == nil || !strings.Contains(err.Error(), "404") {
			return fmt.Errorf("the pod has not gone: %w", err)
		}
		return nil
	})
	daemon.Undisturbed(t)
}

func TestWarmPoolHoldsKubelet(t *testing.T) {
	t.Parallel()
	n := bed.Container(t, bed.Installed(), bed.AgentConfig("tags: {labels: {Team: example.com/team}}"), bed.Instance(func(i *fakecloud.Instance) {
		i.Metadata[fakecloud.TargetStatePath] = "Warmed:Running"
		i.Tags["Team"], i.HideTags = "ml", true
	}))
	n.WaitState(t, "waiting", "warm pool")
	waitPinned(t, n, archivedPause)
	diagnosed(t, n, "kubelet", "warm pool")
	if _, err := n.Object(); err == nil || n.PID(t, "kubelet") != 0 {
		t.Fatal("kubelet ran in the warm pool")
	}

	announce(n, fakecloud.TargetStatePath, "InService")
	n.WaitReady(t)
	n.WaitLabel(t, "example.com/team", "ml") // By the EC2 API, since IMDS has no tags.
}
