package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/source"
)

const (
	// settleTime is how long what was restarted must stay up.
	settleTime = 15 * time.Second
	// gateTime is how long anything but a dead daemon may fail before the change does.
	gateTime = 45 * time.Second
	// stallTime is how long a boot may fail for any other reason.
	stallTime = 2 * time.Minute
	// trialTime bounds a change whose resources never end.
	trialTime = 15 * time.Minute
)

var errUndecided = fmt.Errorf("undecided after %v", trialTime)

// gate is how far the change in progress has come. After a restart of the agent
// it starts again from zero.
type gate struct {
	began time.Time
	// applied is when all resources had been run, and failing when something first failed.
	applied, failing time.Time
	// runs are the daemons' invocations at that time.
	runs     map[string]string
	checking bool
	// unsettled says that a daemon has started again since. Once, that may be a person.
	unsettled bool
}

// judge commits the change in progress, rolls it back, or lets it go on.
func (a *Agent) judge() {
	trial := a.store.State.Trial
	if trial == nil || a.target == nil {
		return
	}
	verdict := a.judgeBoot
	if trial.Live {
		verdict = a.judgeLive
	}
	switch ended, failure := verdict(); {
	case !ended:
	case trial.Error != "":
		a.endRollback(failure)
	case failure == nil:
		a.commit()
	case a.store.State.Current != 0:
		a.rollBack(failure)
	}
}

// judgeBoot has no health before the change to go by, and asks only for two daemons that serve.
func (a *Agent) judgeBoot() (ended bool, failure error) {
	for _, name := range daemons {
		outcome := a.runner.Outcome(resource.UnitID(name))
		if len(a.plan.Waiting) > 0 || outcome.Busy || outcome.Err != nil && !resource.IsBroken(outcome.Err) {
			return a.judgeStall(errors.Is(outcome.Err, resource.ErrStopped))
		} else if outcome.Err != nil {
			return true, outcome.Err
		}
	}
	return true, nil
}

// judgeStall fails a boot that has long had a daemon that does not answer, or
// cannot have what it needs: a hook's success, a volume, a lookup.
func (a *Agent) judgeStall(stopped bool) (ended bool, failure error) {
	state, reason := a.verdict()
	failing := state == api.Failed || len(a.plan.Waiting) > 0 && a.lookups.err != nil
	if failing && !stopped && !a.paused() && a.holding(resource.Run) == "" {
		failure = errors.New(reason)
	}
	return a.hasFailedFor(failure, stallTime), failure
}

// hasFailedFor takes note of how the change stands, and reports whether it has been failing for d.
func (a *Agent) hasFailedFor(failure error, d time.Duration) bool {
	g := &a.gate
	if failure == nil {
		g.failing = time.Time{}
	} else if g.failing.IsZero() {
		g.failing = a.now
	}
	return failure != nil && a.reached(g.failing.Add(d))
}

func (a *Agent) judgeLive() (ended bool, failure error) {
	g, trial := &a.gate, a.store.State.Trial
	if g.began.IsZero() {
		g.began = a.now
	}
	failures := a.failures()
	maps.DeleteFunc(failures, func(name string, _ error) bool { return slices.Contains(trial.Excused, name) })
	for _, name := range daemons {
		id := resource.UnitID(name)
		if err := failures[string(id)]; resource.IsBroken(err) && !a.runner.Outcome(id).Busy && trial.Error == "" {
			return true, err
		}
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(failures))) {
		failure = failures[name]
	}
	if a.hasFailedFor(failure, gateTime) {
		return true, failure
	}
	working := slices.DeleteFunc(a.working(), func(id resource.ID) bool { return a.lingers(id) && slices.Contains(trial.Excused, string(id)) })
	if g.applied.IsZero() {
		working = append(working, a.unrestarted()...)
		if len(working) > 0 || !a.reloaded() {
			return a.reached(g.began.Add(trialTime)), fmt.Errorf("%w: %v had not ended", errUndecided, working)
		}
		g.applied, g.runs = a.now, a.runs()
	}
	if len(trial.Restarted) > 0 && trial.Error == "" && !a.reached(g.applied.Add(settleTime)) {
		return false, nil
	}
	if !g.checking {
		g.checking = true
		a.checkAgain()
	}
	if failure != nil || !a.healthKnown() || len(working) > 0 {
		return a.reached(g.began.Add(trialTime)), fmt.Errorf("%w: the node's health was not known", errUndecided)
	}
	// A daemon that systemd brought back at once may never have been seen dead.
	if runs := a.runs(); !maps.Equal(runs, g.runs) && trial.Error == "" {
		if g.unsettled {
			return true, errors.New("a daemon does not stay up: see `journalctl -u containerd -u kubelet`")
		}
		g.applied, g.runs, g.checking, g.unsettled = a.now, runs, false, true
		a.again()
		return false, nil
	}
	return true, nil
}

// unrestarted lists the daemons that have yet to load the change, whatever holds them up.
func (a *Agent) unrestarted() (ids []resource.ID) {
	for _, name := range daemons {
		if len(a.files.Stale(name, a.now)) > 0 {
			ids = append(ids, resource.UnitID(name))
		}
	}
	return ids
}

func (a *Agent) runs() map[string]string {
	runs := map[string]string{}
	for _, name := range daemons {
		runs[name] = a.unit(name).Invocation
	}
	return runs
}

// checkAgain has every check of the gate made anew.
func (a *Agent) checkAgain() {
	for _, check := range a.checks {
		check.poke()
	}
	for uri, f := range a.feeds {
		if source.Shared(uri) {
			f.poke() // A change of proxy can cut the node off from its next one.
		}
	}
	a.again()
}

// failures has all that does not pass now: checks, shared sources and resources.
// Labels are the API server's to refuse, and no reason to undo anything else.
func (a *Agent) failures() map[string]error {
	failures := map[string]error{}
	for name, check := range a.checks {
		if check.err != nil {
			failures[name] = check.err
		}
	}
	for uri, f := range a.feeds {
		if source.Shared(uri) && f.err != nil {
			failures[uri] = f.err
		}
	}
	for _, finding := range a.findings() {
		if finding.Err != nil && finding.ID != resource.NodeLabelsID {
			failures[string(finding.ID)] = finding.Err
		}
	}
	if a.reloads.err != nil {
		failures["reloads"] = a.reloads.err
	}
	return failures
}
