package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

const (
	stateStep   = "rename /var/lib/nodeward/state.json"
	kubeletStep = "rename /etc/kubernetes/kubelet/config.json.d/N-nodeadm.conf"
)

// TestFaultKillsInBoot boots node after node. The agent must start each daemon once, and
// run a hook once.
func TestFaultKillsInBoot(t *testing.T) {
	t.Parallel()
	var steps []string
	for boot := 0; len(steps) < faultCount(1, 350) && !t.Failed(); boot++ {
		ran := false
		t.Run(fmt.Sprint(boot), func(t *testing.T) {
			ran = true
			v := bootVictim(t, bed.Container,
				bed.AgentConfig(`hooks: {beforeStart: ["echo ran >>/run/hook"]}`),
				bed.File(tripDropIn, tripUnit(t, "-within 24", "always")),
				bed.File("/var/lib/trip-runs", strings.Repeat(".", 1000*boot)))
			v.wantConverged(t)
			v.WaitReady(t)
			// A kill ends the agent's hold on a kubelet that is loading beside containerd.
			wantStarts(t, v.Node, 1, 1+strings.Count(v.Journal(t, "kubelet"), "validate CRI v1 runtime API"))
			v.Expect(t, "cat /run/hook", "ran")
			v.Until(t, pinnedPause)
			v.Expect(t, "ls /var/lib/nodeward/originals"+editionDir+" 2>/dev/null || true", "")
			v.wantNoWreckage(t)
			steps = append(steps, v.trips(t)...)
		})
		if !ran {
			t.Skip("-run leaves out some boots")
		}
	}
	reportTrips(t, steps, stateStep, "create /etc/", "rename /etc/", "systemd Start")
}

// TestFaultKillsInChange restarts kubelet with one change in twenty, and nothing with the others.
func TestFaultKillsInChange(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	v.arm(t, "-within 16", "always")
	restarts := 0
	for len(v.trips(t)) < faultCount(8, 350) {
		if v.edition%20 == 0 {
			restarts++
			v.kubelet = fmt.Sprintf("kubelet: {config: {maxPods: %d}}", 20+restarts)
		}
		v.change(t)
		v.wantConverged(t)
		wantStarts(t, v.Node, 1, 1+restarts)
	}
	v.wantNoWreckage(t)
	t.Logf("%d changes, of which %d restarted kubelet", v.edition-1, restarts)
	reportTrips(t, v.trips(t), stateStep, "rename /etc/edition/always", "remove /etc/edition/turn-N", "rename /var/lib/nodeward/generations/N.json")
}

// TestFaultKillsInRollback tries config after config that kubelet dies of.
func TestFaultKillsInRollback(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	containerd, sums := v.Undisturbed(t, "containerd"), v.Run(t, sumBootFiles)
	v.arm(t, "-within 12", "always")
	round := 0
	for ; len(v.trips(t)) < faultCount(1, 300); round++ {
		missing := fmt.Sprintf("/missing-%d.crt", round)
		v.WriteFile(t, editionPath, edition(2)+"---\n"+bed.NodeConfigDocument("kubelet: {config: {authentication: {x509: {clientCAFile: "+missing+"}}}}"))
		bed.Eventually(t, 3*v.Patience(), func() error {
			status := v.status(t)
			if status.Rejected == nil || !strings.Contains(status.Rejected.Error, missing) || status.Change != nil || !status.Serving() {
				return fmt.Errorf("not rolled back: %+v %+v %s", status.Rejected, status.Change, status.Reason)
			} else if status.Generation != 1 || !status.Rejected.Retry.IsZero() {
				t.Fatalf("generation %d, and rejected: %+v", status.Generation, status.Rejected)
			}
			return nil
		})
		v.Expect(t, "cat "+editionDir+"/*; grep -r missing- /etc/kubernetes || true", "11")
		v.Expect(t, sumBootFiles, sums)
	}
	v.change(t)
	v.wantConverged(t)
	containerd(t)
	v.wantNoWreckage(t)
	t.Logf("%d rollbacks", round)
	reportTrips(t, v.trips(t), stateStep, kubeletStep, "systemd RestartUnit")
}

// TestFaultKillsAtChosenSteps has the moments that a draw seldom finds.
func TestFaultKillsAtChosenSteps(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	killAt := func(t *testing.T, step string, provoke func()) {
		v.arm(t, "-at "+bed.Quote(step), "no")
		provoke()
		v.Until(t, "systemctl show -p ActiveState nodeward | grep =inactive")
		v.Run(t, "rm "+tripDropIn+"; systemctl daemon-reload")
	}

	t.Run("the keys of a change that is lost are no add-on's", func(t *testing.T) {
		const dropIn = "/etc/eks/nodeadm.d/lost.yaml"
		killAt(t, "rename /etc/containerd/config.toml", func() {
			v.WriteFile(t, dropIn, bed.NodeConfigDocument(`containerd: {config: "[debug]\nlevel = 'debug'"}`))
		})
		v.Run(t, "grep -q debug /etc/containerd/config.toml; rm "+dropIn)
		v.PowerCut(t)
		v.Start(t)
		v.pod.WaitRunning(t)
		v.wantConverged(t)
		v.Expect(t, "grep debug /etc/containerd/config.toml || true", "")
	})
	t.Run("a boot that is taken up again reads the sources first", func(t *testing.T) {
		v.WriteFile(t, tripDropIn, tripUnit(t, "-at "+bed.Quote("rename /run/nodeward/boot.json"), "no"))
		v.PowerCut(t)
		release := holdUserData(v.Node)
		v.Start(t)
		v.Until(t, "systemctl show -p ActiveState nodeward | grep =inactive")
		v.Run(t, "rm "+tripDropIn+"; systemctl daemon-reload; systemctl start --no-block nodeward")
		v.WaitState(t, "waiting", "user data from IMDS")
		v.Expect(t, "systemctl is-active kubelet || true", "inactive")
		release()
		v.pod.WaitRunning(t)
		v.wantConverged(t)
	})
	t.Run("a restart is on record before it is made", func(t *testing.T) {
		v.kubelet = "kubelet: {config: {maxPods: 20}}"
		killAt(t, "systemd RestartUnit", func() { v.change(t) })
		v.Expect(t, "jq -c .trial.restarted /var/lib/nodeward/state.json", `["kubelet.service"]`)
	})
}
