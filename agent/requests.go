package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A request is a caller that waits for the loop. Both of its functions run there.
type request struct {
	ctx context.Context // The caller's.
	// begin runs once, when the stored state may be used.
	begin func() error
	// outcome runs at the end of each step from then on, until it is done.
	outcome func() (done bool, message string, err error)

	// patient says that it waits however long the instance takes to be identified.
	patient bool

	begun bool
	reply chan reply
}

type reply struct {
	message string
	err     error
}

// ask has the loop serve a request. With no outcome, begin is all there is to it.
func (a *Agent) ask(ctx context.Context, begin func() error, outcome func() (bool, string, error)) (string, error) {
	return a.serve(ctx, &request{begin: begin, outcome: outcome})
}

func (a *Agent) serve(ctx context.Context, r *request) (string, error) {
	r.ctx, r.reply = ctx, make(chan reply, 1)
	a.inbox.put(func(e *events) { e.requests = append(e.requests, r) })
	select {
	case reply := <-r.reply:
		if reply.err != nil {
			return "", errors.New(a.Secrets.Hide(reply.err.Error()))
		}
		return reply.message, nil
	case <-ctx.Done():
		return "", fmt.Errorf("%w; the node is %s", context.Cause(ctx), summary(a.status.Load()))
	}
}

func (a *Agent) admitRequests() {
	a.requests = slices.DeleteFunc(a.requests, func(r *request) bool {
		if r.begun {
			return false
		}
		r.begun = true
		err := r.begin()
		if err != nil || r.outcome == nil {
			r.reply <- reply{err: err}
		}
		return err != nil || r.outcome == nil
	})
}

func (a *Agent) answerRequests() {
	// An outcome read before a step that is already due would be of work not yet begun.
	settled := a.next.After(a.now)
	a.requests = slices.DeleteFunc(a.requests, func(r *request) bool {
		if !r.begun && !r.patient && a.reached(a.started.Add(2*outageGrace)) {
			r.reply <- reply{err: errors.New("the node is " + summary(a.status.Load()))}
			return true
		}
		if r.ctx.Err() != nil || !r.begun || !settled {
			return r.ctx.Err() != nil
		}
		done, message, err := r.outcome()
		if done {
			r.reply <- reply{message, err}
		}
		return done
	})
	a.urgent = a.urgent && len(a.requests) > 0
}
