package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/test/bed"
)

const (
	liveDropIn     = "/etc/eks/nodeadm.d/50-live.yaml"
	liveContainerd = "/etc/containerd/config.toml"
	liveKubelet    = "/etc/kubernetes/kubelet/config.json"
)

// liveNode is a node with a pod that must run throughout.
type liveNode struct {
	*bed.Node
	pod bed.Pod
}

func joinLive(t *testing.T, options ...bed.Option) liveNode {
	t.Parallel()
	n := bed.Join(t, options...)
	live := liveNode{n, n.RunPod(t)}
	n.WaitState(t, "ready", `"registered"`)
	return live
}

// step runs a subtest in which the daemons must start just so many times.
func (n liveNode) step(t *testing.T, name string, containerd, kubelet int, run func(*testing.T)) {
	t.Helper()
	if !t.Run(name, func(t *testing.T) {
		beforeC, beforeK := n.starts(t)
		run(t)
		if c, k := n.starts(t); c-beforeC != containerd || k-beforeK != kubelet {
			t.Errorf("containerd started %d times and kubelet %d, want %d and %d", c-beforeC, k-beforeK, containerd, kubelet)
		}
		n.pod.Undisturbed(t)
	}) {
		t.FailNow()
	}
}

func (n liveNode) starts(t *testing.T) (containerd, kubelet int) {
	journal := n.Run(t, "journalctl --sync; journalctl -qb -o cat _PID=1")
	return strings.Count(journal, "Started containerd.service"), strings.Count(journal, "Started kubelet.service")
}

func (n liveNode) status(t *testing.T) (status api.Status) {
	text, _ := n.Try(t, "nodeward status --json")
	if err := json.Unmarshal([]byte(text), &status); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return status
}

// says runs a command that must exit with this code and print all of the words.
func (n liveNode) says(t *testing.T, script string, code int, words ...string) {
	t.Helper()
	out, got := n.Try(t, script)
	for _, word := range words {
		if !strings.Contains(out, word) {
			t.Errorf("%s does not say %q", script, word)
		}
	}
	if got != code || t.Failed() {
		t.Fatalf("%s exited %d, want %d:\n%s", script, got, code, out)
	}
}

func (n liveNode) wantMaxPods(t *testing.T, pods int64) {
	t.Helper()
	n.WaitObject(t, func(node *corev1.Node) error {
		if got := node.Status.Capacity.Pods().Value(); got != pods {
			return fmt.Errorf("the Node takes %d pods, want %d", got, pods)
		}
		return nil
	})
}

func (n liveNode) waitEvent(t *testing.T, reason string) {
	t.Helper()
	bed.Eventually(t, n.Patience(), func() error {
		var events corev1.EventList
		err := n.Cluster.Do("GET", "/api/v1/events?fieldSelector=reason="+reason+",involvedObject.name="+n.Name, nil, &events)
		if err == nil && len(events.Items) == 0 {
			err = fmt.Errorf("the Node has no Event %s", reason)
		}
		return err
	})
}

func TestLiveChanges(t *testing.T) {
	n := joinLive(t)
	label := bed.AgentConfigDocument("node: {labels: {example.com/tier: gold}}\nregistries: {docker.io: {mirrors: ['https://mirror.bed.test']}}")
	pods := bed.NodeConfigDocument("kubelet: {config: {maxPods: 31}}")

	n.step(t, "labels and mirrors restart nothing", 0, 0, func(t *testing.T) {
		n.WriteFile(t, "/etc/eks/nodeadm.d/10-label.yaml", label)
		n.WaitLabel(t, "example.com/tier", "gold")
		n.Until(t, "grep mirror.bed.test /etc/containerd/certs.d/docker.io/hosts.toml")
		n.WaitState(t, "ready", `"generation": 2`)
	})
	n.step(t, "leftovers and a half-written file do no harm", 0, 0, func(t *testing.T) {
		for _, name := range []string{".x.yaml.swp", "x.yaml~", "x.yaml.rpmsave", "x.yaml.dpkg-old", "#x.yaml#"} {
			n.WriteFile(t, "/etc/eks/nodeadm.d/"+name, pods)
		}
		n.Run(t, "exec 3>"+liveDropIn+"; printf %s "+bed.Quote(pods)+" >&3; sleep 2; rm "+liveDropIn)
		n.says(t, "nodeward reconcile", 0, "generation 2 is unchanged")
	})
	n.step(t, "diff shows a candidate, and applies nothing", 0, 0, func(t *testing.T) {
		n.says(t, "nodeward diff", 0, "Nothing would change")
		n.WriteFile(t, "/root/candidate.yaml", pods)
		n.says(t, "nodeward diff /root/candidate.yaml", 1, `+    "maxPods": 31`, "Would restart: kubelet.service")
	})
	n.step(t, "a fault is refused", 0, 0, func(t *testing.T) {
		n.WriteFile(t, liveDropIn, bed.NodeConfigDocument("kubelet: {config: {maxPods: 31}, flag: []}"))
		n.says(t, "nodeward reconcile", 1, "refused", liveDropIn, "flags")
		n.says(t, "systemctl reload nodeward", 1)
		n.WaitState(t, "degraded", "refused")
	})
	n.step(t, "what needs an empty node is pending", 0, 0, func(t *testing.T) {
		n.WriteFile(t, liveDropIn, bed.NodeConfigDocument("kubelet: {config: {cpuManagerPolicy: static}}")+"---\n"+
			bed.AgentConfigDocument("node: {taints: ['dedicated=ml:NoSchedule']}"))
		n.says(t, "systemctl reload nodeward; nodeward status", 0, "cpuManagerPolicy", "taints")
		n.Expect(t, "grep -rl cpuManagerPolicy /etc/kubernetes || true", "")
	})
	n.step(t, "a burst restarts each daemon once", 1, 1, func(t *testing.T) {
		n.WriteFile(t, "/root/runtime.yaml", bed.NodeConfigDocument("containerd: {config: \"[debug]\\nlevel = 'warn'\"}"))
		n.Run(t, "cp /root/candidate.yaml "+liveDropIn+"; sleep 0.1; cp /root/runtime.yaml /etc/eks/nodeadm.d/")
		n.wantMaxPods(t, 31)
		n.WaitState(t, "ready", `"generation": 4`)
		n.says(t, "nodeward history", 0, "kubelet.config.maxPods", "containerd.service, kubelet.service", liveDropIn)
		n.waitEvent(t, "ConfigApplied")
		n.WaitObject(t, func(node *corev1.Node) error {
			if got := node.Annotations["nodeward.dev/generation"]; got != "4" || bed.Condition(node, "NodewardHealthy").Status != "True" {
				return fmt.Errorf("generation %q and conditions %v", got, node.Status.Conditions)
			}
			return nil
		})
	})
	if !bed.Soaking() {
		return
	}
	n.step(t, "rollback holds until the sources change", 1, 1, func(t *testing.T) {
		n.says(t, "nodeward rollback 2", 0, "generation 5 is applied")
		n.wantMaxPods(t, 58)
		n.Run(t, "systemctl restart nodeward")
		n.says(t, "nodeward reconcile", 1, "nodeward rollback", "--retry")
	})
	n.step(t, "what is no longer wanted goes", 0, 0, func(t *testing.T) {
		n.says(t, "rm /etc/eks/nodeadm.d/*.yaml; nodeward reconcile", 0, "the node is ready")
		n.WaitLabel(t, "example.com/tier", "")
		n.Run(t, "test ! -e /etc/containerd/certs.d/docker.io/hosts.toml")
	})
}

func TestRollback(t *testing.T) {
	n := joinLive(t)
	for _, bad := range []struct {
		name, spec, words   string
		containerd, kubelet int
	}{
		{"kubelet dies", "kubelet: {config: {tlsCertFile: /no/such.crt, tlsPrivateKeyFile: /no/such.key, serverTLSBootstrap: false}}", "/no/such", 0, 2},
		{"containerd is active without its CRI", `containerd: {config: "[plugins.'io.containerd.cri.v1.images']\nimage_pull_progress_timeout = 'soon'"}`, "soon", 2, 0},
	} {
		n.step(t, bad.name, bad.containerd, bad.kubelet, func(t *testing.T) {
			began := time.Now()
			n.WriteFile(t, liveDropIn, bed.NodeConfigDocument(bad.spec))
			n.WaitState(t, "degraded", "rolled back", liveDropIn, bad.words)
			t.Logf("rolled back and serving after %v", time.Since(began))
			n.says(t, "nodeward reconcile", 1, "rolled back")
			if r := n.status(t).Rejected; !r.Retry.IsZero() {
				t.Errorf("it is to be tried again: %+v", r)
			}
			n.Run(t, "systemctl restart nodeward")
			n.says(t, "nodeward reconcile", 1, "rolled back", bad.words)
			n.says(t, "rm "+liveDropIn+"; nodeward reconcile", 0, "generation 1 is unchanged; the node is ready")
		})
	}
	n.waitEvent(t, "ConfigRolledBack")
	if !bed.Soaking() {
		return
	}
	n.step(t, "kubelet dies some seconds after it starts", 0, 2, func(t *testing.T) {
		n.WriteFile(t, liveDropIn, bed.NodeConfigDocument("kubelet: {config: {maxPods: 31}}"))
		n.WaitState(t, "ready", "verifying")
		n.Run(t, "sleep 5; systemctl kill --kill-whom main -s KILL kubelet")
		n.WaitState(t, "degraded", "rolled back")
		n.wantMaxPods(t, 58)
	})
	n.step(t, "kubelet is healthy but cut off from the API server", 0, 2, func(t *testing.T) {
		n.Run(t, "sed 's/server: .*/server: https:\\/\\/127.0.0.1:1/' /var/lib/kubelet/kubeconfig >/root/elsewhere")
		n.WriteFile(t, liveDropIn, bed.NodeConfigDocument("kubelet: {flags: [--kubeconfig=/root/elsewhere]}"))
		n.says(t, "nodeward reconcile", 1, "rolled back", "Lease")
	})
}
