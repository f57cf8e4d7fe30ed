package e2e

import (
	"errors"
	"fmt"
	"path"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// TestFaultPowerCuts cuts the power wherever trip has killed the agent: in a change, and again in
// the boot that follows. The kernel's unwritten pages are lost each time.
func TestFaultPowerCuts(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	const cuts = 21
	// The drop-in removes itself, so the run after a tripped one is left alone.
	once := func(within int) string {
		return tripUnit(t, fmt.Sprint("-within ", within), "no") + "ExecStartPre=sh -c 'rm " + tripDropIn + "; sync " + path.Dir(tripDropIn) + "'\n"
	}
	v := bootVictim(t, bed.Machine, bed.File("/etc/taken", "original"),
		bed.AgentConfig("host: {files: [{path: /etc/taken, content: ours}]}"), bed.File(tripDropIn, once(70)))
	done := 0
	cut := func() {
		bed.Eventually(t, v.Patience(), func() error {
			if len(v.trips(t)) == done {
				return errors.New("the agent has not been tripped")
			}
			return nil
		})
		v.PowerCut(t)
		t.Logf("cut %d in edition %d, after %s", done+1, v.edition, v.trips(t)[done])
		done++
		v.Start(t)
	}

	cut()
	v.wantConverged(t)
	v.runPod(t)
	pod := v.pod
	for v.pod = (bed.Pod{}); done < cuts; v.wantConverged(t) {
		v.WriteFile(t, tripDropIn, once(20))
		v.Run(t, "systemctl daemon-reload; systemctl restart nodeward")
		v.WriteFile(t, tripDropIn, once(30))
		v.kubelet = fmt.Sprintf("kubelet: {config: {maxPods: %d}}", 20+v.edition/2)
		// The drop-in is durable before the agent sees it, so that the test knows what must come of it.
		v.Run(t, "systemctl kill -s STOP nodeward || true")
		v.change(t)
		v.Run(t, "sync; systemctl kill -s CONT nodeward || true")
		cut()
		cut()
	}
	v.pod = pod
	v.pod.WaitRunning(t)
	v.wantConverged(t)
	v.wantNoWreckage(t)
	v.Expect(t, "cat /var/lib/nodeward/originals/etc/taken", "original")
}

// TestFaultMachine has the faults that take a kernel of the node's own.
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
		v.Run(t, "systemctl stop nodeward; sysctl -w fs.inotify.max_user_watches=1; systemctl start nodeward")
		v.WaitState(t, "degraded", "max_user_watches")
		v.Run(t, "rm /etc/kubernetes/pki/ca.crt")
		v.change(t)
		v.Until(t, fmt.Sprintf("test -e /etc/kubernetes/pki/ca.crt; grep -x %d %s/always", v.edition, editionDir))
		v.Run(t, "sysctl -w fs.inotify.max_user_watches=524288")
		v.wantConverged(t)
		steady(t)
	})
}
