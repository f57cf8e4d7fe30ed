package agent

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/state"
)

const defaultSpread = 5 * time.Minute

// changeState is the way from what the sources say to what the machine is to run.
type changeState struct {
	// candidate is nil when it must be loaded again, or awaited is not to be had.
	candidate   *candidate
	awaited     string
	awaitedTask *task

	lookups        task
	looked         facts.Lookups
	refreshSecrets bool

	// proposal is nil when it must be made again. Once it is accepted, it is the target.
	proposal *proposal
	accepted *proposal
	// delayed is a change that is yet to begin, and could have since delayedSince.
	delayed      *api.Change
	delayedSince time.Time
	// urgent says that someone is waiting for the change.
	urgent bool

	gate gate
}

// resume takes up what an earlier run of the agent was doing in this boot. In a
// new boot, the sources have the first word.
func (a *Agent) resume() {
	s := &a.store.State
	a.tags = s.Tags
	if good, err := a.store.Target(s.Current); err == nil {
		a.looked = good.Lookups
		a.Secrets.Add(slices.Collect(maps.Values(good.Lookups.Secrets))...)
	} else if s.Current != 0 {
		a.Log.Error("the last good generation is lost", "error", err)
		s.Current = 0
	}
	if trial := s.Trial; trial != nil && trial.Error == "" && a.resumed {
		if target, err := a.store.Target(trial.Number); err == nil {
			a.looked = target.Lookups
			a.enactTarget(target)
			return
		}
	}
	if s.Trial != nil && (s.Trial.Error == "" || !a.resumed || s.Current == 0) {
		s.Trial = nil
	}
	if a.resumed && a.runLastGood() && s.Trial == nil && a.store.Boot.Live {
		a.files.Pin()
	}
}

// runLastGood makes the last good generation the target, if there is one.
func (a *Agent) runLastGood() bool {
	target, err := a.store.Target(a.store.State.Current)
	if err == nil {
		a.enactTarget(target)
	}
	return err == nil
}

// consider works out what the sources ask for, and begins the change to it when that is right.
func (a *Agent) consider() {
	s, live := &a.store.State, a.store.Boot.Live
	a.load()
	if a.candidate != nil {
		a.lookUp()
		// A first boot gets on with what needs no lookup.
		if a.proposal == nil && (a.lookups.fresh || !live && a.target == nil && s.Current == 0) {
			a.proposal = a.propose(a.candidate, a.looked)
		}
	}
	p := a.proposal
	a.delayed = nil
	switch {
	case s.Trial != nil && s.Trial.Live, p != nil && p == a.accepted:
	case p == nil && (a.awaitedTask == nil || !a.failedFor(a.awaitedTask, outageGrace)):
	case p != nil && a.scriptsMayConfigure():
	case p == nil || p.refusal != nil || a.isRejected(p):
		a.delayedSince = time.Time{} // The correction is spread anew.
		if a.target == nil || s.Trial != nil && s.Trial.Error == "" {
			if a.runLastGood() {
				s.Trial, a.unsaved = nil, true
			}
		}
	case a.isRunning(p):
		a.accept(p)
	default:
		a.delayed = a.delay(p)
		if a.delayed == nil {
			a.begin(p)
		}
	}
}

func (a *Agent) isRejected(p *proposal) bool {
	r := a.store.State.Rejected
	if r == nil || r.Digest != p.digest {
		return false
	}
	// A rollback can lead back to what an earlier one set aside.
	backInEffect := a.target != nil && len(p.pending) == 0 && a.isRunning(p)
	return !backInEffect && (r.Retry.IsZero() || !a.reached(r.Retry))
}

// isRunning reports whether p asks for no change. At boot that makes it the target.
func (a *Agent) isRunning(p *proposal) bool {
	if a.target != nil {
		return digest(*a.target) == digest(p.target)
	}
	good, err := a.store.Target(a.store.State.Current)
	if err != nil || digest(good) != digest(p.target) {
		return false
	}
	a.enact(p.target, p.plan)
	return true
}

// accept notes that the target is what the sources, as they are now, ask for.
func (a *Agent) accept(p *proposal) {
	s := &a.store.State
	a.accepted, a.delayedSince, a.unsaved, s.Rejected = p, time.Time{}, true, nil
	if s.Trial != nil && s.Trial.Error == "" {
		s.Trial.Inputs, s.Trial.Faults, s.Trial.Digest = p.inputs, p.faults, p.digest
	} else if i := slices.IndexFunc(s.History, func(g state.Generation) bool { return g.Number == s.Current }); i >= 0 {
		s.History[i].Inputs, s.History[i].Faults = p.inputs, p.faults
	}
}

// delay returns what keeps a change from beginning now, if anything does.
func (a *Agent) delay(p *proposal) *api.Change {
	if !a.store.Boot.Live {
		return nil
	}
	if a.delayedSince.IsZero() {
		a.delayedSince = a.now
	}
	change := &api.Change{Cause: p.cause}
	switch turn := a.delayedSince.Add(Spread(a.facts.Instance.ID, p.target.Config)); {
	case len(p.plan.Waiting) > 0:
		change.Stage, a.delayedSince = a.waitingFor(p.plan.Waiting), time.Time{}
	case a.target == nil:
		return nil
	case a.paused():
		change.Stage, change.At = "paused", a.store.Boot.PausedUntil
	case p.shared && !a.urgent && !a.reached(turn):
		change.Stage, change.At = "waiting for this node's turn", turn
	case !a.healthKnown():
		change.Stage = "checking the node's health"
	default:
		return nil
	}
	return change
}

func (a *Agent) waitingFor(lookups []string) string {
	if a.lookups.err != nil {
		return fmt.Sprintf("waiting for %s: %v", strings.Join(lookups, " and "), a.lookups.err)
	}
	return "waiting for " + strings.Join(lookups, " and ")
}

// Spread returns how long an instance waits with a change that its whole fleet gets at once.
func Spread(instance string, cfg config.Config) time.Duration {
	spread := defaultSpread
	if set := cfg.Agent.Restarts.Spread; set != nil {
		spread = time.Duration(*set)
	}
	sum := sha256.Sum256([]byte(instance))
	return time.Duration(float64(spread) * float64(binary.BigEndian.Uint32(sum[:])) / (1 << 32))
}
