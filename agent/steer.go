package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nodeward/nodeward/agent/api"
)

// maxPause keeps a forgotten pause from lasting for the life of the node.
const maxPause = 24 * time.Hour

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
