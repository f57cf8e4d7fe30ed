package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
)

// TestFaultSystem breaks what the agent talks to. One run of the agent must see it all through.
func TestFaultSystem(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	agent := v.Undisturbed(t, "nodeward")

	for name, script := range map[string]string{
		"dbus restarted":      "systemctl reset-failed; systemctl restart dbus",
		"systemd re-executed": "systemctl daemon-reexec",
	} {
		t.Run(name, func(t *testing.T) {
			steady := v.steady(t)
			for range faultCount(1, 10) {
				v.change(t)
				v.Run(t, "nodeward reconcile & "+script+"; wait $!")
				v.wantConverged(t)
			}
			steady(t)
			v.Expect(t, "journalctl -q -o cat -u nodeward | grep -E 'failed: |rolling back' || true", "")
		})
	}
	t.Run("inotify overflowing", func(t *testing.T) {
		// A reconcile puts off the next rescan for a minute, so that will not be what repairs it.
		v.Run(t, `nodeward reconcile; systemctl kill -s STOP nodeward; cd `+editionDir+`
			for ((i = $(</proc/sys/fs/inotify/max_queued_events); i > 0; i -= 2)); do echo >>a; echo >>b; echo >>a; echo >>b; done
			rm a b always; systemctl kill -s CONT nodeward`)
		bed.Eventually(t, 45*time.Second, func() error { return v.converged(t) })
	})
	t.Run("containerd killed", func(t *testing.T) {
		bed.Soak(t)
		kubelet := v.Undisturbed(t, "kubelet")
		for range 3 {
			v.Run(t, "systemctl kill --kill-whom=main -s KILL containerd")
			v.WaitState(t, "failed", "containerd")
			v.change(t)
			v.wantConverged(t)
		}
		kubelet(t)
	})
	t.Run("systemd re-executed during restarts", func(t *testing.T) {
		bed.Soak(t)
		for round := range 3 {
			v.kubelet = fmt.Sprintf("kubelet: {config: {maxPods: %d}}", 20+round)
			v.change(t)
			v.Run(t, "nodeward reconcile & for i in {1..10}; do systemctl daemon-reexec; done; wait")
			v.wantConverged(t)
			// The change must have been watched through its one restart.
			v.Expect(t, "nodeward history --json | jq -c '.[-1].restarted'", `["kubelet.service"]`)
			v.Expect(t, "journalctl --sync; journalctl -q -o cat -u kubelet | grep -c 'Started kubelet.service'", fmt.Sprint(2+round))
		}
	})
	agent(t)
}

func TestFaultAPIServerAway(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	cluster := bed.NewCluster(t)
	v := newVictim(t, bed.In(cluster))
	steady := v.steady(t)

	cluster.StopAPIServer()
	v.Run(t, "rm /etc/kubernetes/pki/ca.crt")
	bed.Eventually(t, 5*time.Minute, func() error {
		if status := v.status(t); status.State != "degraded" {
			return fmt.Errorf("the agent is %s", status.State)
		}
		return nil
	})
	v.change(t) // Before the agent knew of the outage, it would have had to suspect the change.
	v.WaitState(t, "degraded", `"generation": 2`)
	steady(t)
	cluster.StartAPIServer(t)
	v.wantConverged(t)
	steady(t)

	// A boot does not need it either.
	cluster.StopAPIServer()
	v.PowerCut(t)
	v.Start(t)
	v.Until(t, "systemctl is-active nodeward && systemctl is-active kubelet")
	steady = v.steady(t)
	cluster.StartAPIServer(t)
	v.WaitReady(t)
	v.pod.WaitRunning(t)
	v.wantConverged(t)
	steady(t)
}
