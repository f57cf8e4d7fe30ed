package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nodeward/nodeward/agent/api"
)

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
