package e2e

import (
	"fmt"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// TestFaultPowerCuts cuts the power wherever trip has killed the agent: in the first boot, in
// changes, and in the boots that follow cuts. The kernel's unwritten pages are lost each time.
func TestFaultPowerCuts(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	const cuts = 20
	v := bootVictim(t, bed.Machine, bed.File("/etc/taken", "original"),
		bed.AgentConfig("host: {files: [{path: /etc/taken, content: ours}]}"),
		bed.File(tripDropIn, tripUnit(t, "-within 50", "no")))

	for done := 0; done < cuts; {
		tripped := false
		bed.Eventually(t, v.Patience(), func() error {
			if tripped = len(v.trips(t)) > done; tripped {
				return nil
			}
			return v.converged(t)
		})
		if !tripped {
			t.Logf("converged on edition %d", v.edition)
			if v.pod.Pod == nil {
				v.runPod(t)
			}
			v.kubelet = fmt.Sprintf("kubelet: {config: {maxPods: %d}}", 20+v.edition/3)
			v.change(t)
			v.Run(t, "sync "+editionPath+" /etc/eks/nodeadm.d")
			continue
		}
		v.PowerCut(t)
		done++
		t.Logf("cut %d in edition %d, after %s", done, v.edition, v.trips(t)[done-1])
		v.Start(t)
	}
	v.Run(t, "rm "+tripDropIn+"; systemctl daemon-reload; systemctl restart nodeward")
	v.WaitReady(t)
	v.pod.WaitRunning(t)
	v.wantConverged(t)
	v.wantNoWreckage(t)
	v.Expect(t, "cat /var/lib/nodeward/originals/etc/taken", "original")
}

// TestFaultMachine has the faults that take a kernel and firmware of the node's own.
func TestFaultMachine(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	v := bootVictim(t, bed.Machine)
	v.wantConverged(t)
	v.runPod(t)

	t.Run("the clock stepped", func(t *testing.T) {
		steady, agent := v.steady(t), v.Undisturbed(t, "nodeward")
		for _, step := range []string{"+2 hours", "-4 hours", "+2 hours"} {
			v.Run(t, "date -s "+bed.Quote(step)+"; rm /etc/kubernetes/pki/ca.crt")
			v.Until(t, "test -e /etc/kubernetes/pki/ca.crt")
			v.change(t)
			v.Until(t, fmt.Sprintf("grep -x %d %s/always", v.edition, editionDir))
			v.Try(t, "nodeward reconcile")
		}
		v.wantConverged(t)
		steady(t)
		agent(t)
	})
	t.Run("out of watches", func(t *testing.T) {
		steady := v.steady(t)
		// The agent puts the limit back, but for the pause.
		v.Run(t, "nodeward pause 1h; systemctl stop nodeward; sysctl -w fs.inotify.max_user_watches=1; systemctl start nodeward")
		v.WaitState(t, "degraded", "max_user_watches")
		v.Run(t, "rm "+editionDir+"/always")
		v.change(t)
		v.Run(t, "nodeward pause 1s")
		v.wantConverged(t)
		steady(t)
	})
	t.Run("a boot without IMDS", func(t *testing.T) {
		v.Run(t, "systemctl kill -s STOP nodeward; rm -rf "+editionDir+" /etc/kubernetes; sync")
		v.PowerCut(t)
		end := spoil(v.Node, badReplies["500"], "imds:", 0)
		v.Start(t)
		v.WaitState(t, "degraded", "IMDS")
		v.Expect(t, "systemctl is-active containerd kubelet; cat "+editionDir+"/always", fmt.Sprint("active\nactive\n", v.edition))
		steady := v.steady(t)
		end()
		v.WaitReady(t)
		v.pod.WaitRunning(t)
		v.wantConverged(t)
		steady(t)
	})
}
