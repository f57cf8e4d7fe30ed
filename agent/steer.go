package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/state"
)

// maxPause keeps a forgotten pause from lasting for the life of the node.
const maxPause = 24 * time.Hour

// Reconcile implements api.Agent.
func (a *Agent) Reconcile(ctx context.Context, r api.Reconcile) (string, error) {
	var before int
	return a.ask(ctx, func() error {
		if a.paused() {
			return errors.New("the agent is paused: `nodeward resume` ends that, and reconciles")
		}
		if r.Retry {
			a.store.State.Rejected, a.unsaved = nil, true
		}
		before, a.urgent, a.refreshSecrets = a.store.State.Current, true, true
		for _, f := range a.feeds {
			f.poke()
		}
		if a.tagPoller != nil {
			a.tagTask.poke()
		}
		a.lookups.poke()
		a.files.Forgive()
		a.runner.Forgive()
		a.rescan()
		return nil
	}, func() (bool, string, error) {
		done, err := a.changeOutcome()
		if !done || a.tagPoller != nil && !a.tagTask.fresh || len(slices.DeleteFunc(a.runner.Working(), a.lingers)) > 0 {
			return false, "", nil
		}
		for _, f := range a.feeds {
			err = errors.Join(err, f.err)
		}
		return true, a.outcomeSince(before), errors.Join(err, a.failure())
	})
}

// changeOutcome reports whether the sources have been read, and all done that they ask for.
func (a *Agent) changeOutcome() (done bool, err error) {
	for _, f := range a.feeds {
		if !f.fresh {
			return false, nil
		}
	}
	switch trial, p := a.store.State.Trial, a.proposal; {
	case !a.host.fresh || trial != nil && trial.Live:
		return false, nil
	case a.candidate == nil && a.awaitedTask != nil && a.failedFor(a.awaitedTask, localGrace):
		return true, a.awaiting()
	case p == nil || !a.lookups.fresh:
		return false, nil
	case p.refusal != nil:
		return true, fmt.Errorf("the config is refused: %w", p.refusal)
	case a.isRejected(p):
		r := a.store.State.Rejected
		return true, fmt.Errorf("the change from %s was rolled back: %s\nCorrect it, or try it again with `nodeward reconcile --retry`", r.Cause, r.Error)
	case a.delayed != nil && (a.paused() || a.failedFor(&a.lookups, localGrace)):
		return true, errors.New("the change is " + a.delayed.Stage)
	}
	return a.delayed == nil, nil
}

func (a *Agent) failure() error {
	if status := a.status.Load(); status.State == api.Failed && a.rejection() == nil {
		return errors.New(status.Reason)
	}
	return nil
}

func (a *Agent) outcomeSince(before int) string {
	status, now := a.status.Load(), a.store.State.Generation(a.store.State.Current)
	message := fmt.Sprintf("generation %d is unchanged", now.Number)
	if now.Number != before {
		message = fmt.Sprintf("generation %d is applied", now.Number)
		for _, unit := range now.Restarted {
			message += ", " + shortName(unit) + " restarted"
		}
	}
	if len(status.Pending) > 0 {
		message += fmt.Sprintf("; pending: %q", status.Pending)
	}
	return message + "; the node is " + summary(status)
}

// Rollback implements api.Agent. What the sources say now is rejected, until they say something else.
func (a *Agent) Rollback(ctx context.Context, r api.Rollback) (string, error) {
	s := &a.store.State
	var before, number int
	return a.ask(ctx, func() error {
		if s.Trial != nil || !a.store.Boot.Live || a.target == nil {
			return errors.New("a change is in progress: see `nodeward status`, and try again when it has ended")
		} else if a.paused() {
			return errors.New("the agent is paused: `nodeward resume` ends that")
		}
		p, err := a.proposeEarlier(r.Generation)
		if err != nil {
			return err
		}
		before, number = s.Current, s.NextNumber()
		rejected := a.setAside()
		a.begin(p)
		if p.refusal != nil {
			return p.refusal
		}
		s.Rejected, a.proposal = rejected, nil
		return nil
	}, func() (bool, string, error) {
		if failure := s.Generation(number).Error; failure != "" {
			return s.Trial == nil, "", errors.New("the earlier generation failed, and was itself rolled back: " + failure)
		}
		return s.Current == number, a.outcomeSince(before), nil
	})
}

// setAside returns a rejection, for good, of what the sources say. While they are
// being read, that is what they said last.
func (a *Agent) setAside() *state.Rejection {
	s := &a.store.State
	r := state.Rejection{Digest: askedFor(a.target.Config, a.target.Lookups), Cause: s.Generation(s.Current).Cause, Error: "by `nodeward rollback`", Time: a.now}
	if a.proposal != nil {
		r.Digest = a.proposal.digest
	}
	if s.Rejected != nil && (a.proposal == nil || s.Rejected.Digest == r.Digest) {
		r = *s.Rejected
		r.Retry = time.Time{}
	}
	return &r
}

func (a *Agent) proposeEarlier(number int) (*proposal, error) {
	s := &a.store.State
	for _, g := range slices.Backward(s.History) {
		if g.Error != "" || g.Number == s.Current || number != 0 && g.Number != number {
			continue
		}
		target, err := a.store.Target(g.Number)
		if err != nil {
			return nil, err
		}
		p := &proposal{cause: fmt.Sprintf("rollback to generation %d", g.Number), inputs: g.Inputs, faults: g.Faults, target: target}
		p.target.Config, _ = a.hold(target.Config)
		// The node's name and its cluster stay as they are.
		p.target.Lookups = a.target.Lookups
		p.target.Lookups.Secrets, p.target.Lookups.Refused = target.Lookups.Secrets, target.Lookups.Refused
		p.plan, err = a.build(p.target)
		return p, err
	}
	return nil, errors.New("there is no such good generation to go back to: see `nodeward history`")
}

// Pause implements api.Agent.
func (a *Agent) Pause(ctx context.Context, r api.Pause) (string, error) {
	if r.Duration < 0 || r.Duration > maxPause {
		return "", fmt.Errorf("a pause lasts at most %v", maxPause)
	}
	until := time.Now().Add(r.Duration)
	_, err := a.ask(ctx, func() error {
		if trial := a.store.State.Trial; trial != nil && trial.Live && r.Duration > 0 {
			return errors.New("a change is in progress: try again when it has been committed or rolled back")
		}
		a.store.Boot.PausedUntil, a.unsaved = until, true
		a.rescanAt = until
		return nil
	}, nil)
	if err != nil || r.Duration > 0 {
		return "paused until " + until.Format(time.DateTime) + ": nothing is repaired, restarted or applied", err
	}
	return a.Reconcile(ctx, api.Reconcile{})
}

// Adopt implements api.Agent.
func (a *Agent) Adopt(ctx context.Context, r api.Adopt) (string, error) {
	change, message := a.files.Adopt, "the edits to "+r.Path+" are kept on this instance"
	if r.Undo {
		change, message = a.files.Disown, r.Path+" goes back to what config asks for"
	}
	_, err := a.ask(ctx, func() error {
		a.unsaved = true
		return change(r.Path)
	}, nil)
	return message, err
}

// History implements api.Agent.
func (a *Agent) History(ctx context.Context) ([]api.Generation, error) {
	history := []api.Generation{}
	_, err := a.ask(ctx, func() error {
		for _, g := range a.store.State.History {
			history = append(history, api.Generation{
				Number: g.Number, Time: g.Time, Current: g.Number == a.store.State.Current,
				Cause: g.Cause, Keys: g.Keys, Restarted: slices.Clone(g.Restarted), Error: g.Error,
			})
		}
		return nil
	}, nil)
	if err != nil {
		return nil, err
	}
	return history, nil
}
