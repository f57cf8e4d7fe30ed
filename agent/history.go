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
