package resource

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nodeward/nodeward/agent/systemd"
)

// Hook is a user's shell command, which runs once a boot as a transient unit.
type Hook struct {
	Order
	Name    string
	Command string
	// Once, with Command, is what has or has not run. So a hook does not run again
	// because another one was put before it.
	Once    string
	Timeout time.Duration
	// Optional lets the node go on if the command fails, and it is not tried
	// again in this boot. Any other is tried until it succeeds.
	Optional bool
	// Awaits names what the command may need and the plan still lacks. Until that
	// is there the hook does not run, and holds up what it blocks.
	Awaits string
}

// ErrAwaits is the error of a Hook with Awaits, which is no failure of its own.
var ErrAwaits = errors.New("waits for")

// ID implements Resource.
func (h Hook) ID() ID { return ID("hook:" + h.Name) }

// Check implements Resource.
func (h Hook) Check(_ context.Context, m *Machine) (*Change, error) {
	name := marker("hooks", h.Once, h.Command)
	script, done, failed := name+".sh", name+".done", name+".failed"
	if m.marked(done) {
		return nil, nil
	}
	if reason, err := os.ReadFile(m.Path(failed)); err == nil {
		return nil, fmt.Errorf("%w: %s", ErrSkipped, reason)
	}
	if h.Awaits != "" {
		return nil, fmt.Errorf("the hook %s %w %s", h.Name, ErrAwaits, h.Awaits)
	}
	return &Change{Summary: "has not run in this boot", Apply: func(ctx context.Context) error {
		// The command is in a file because anyone can read a unit's command line.
		if err := m.note(script, h.Command+"\n"); err != nil {
			return skippedIf(h.Optional, fmt.Errorf("writing the hook %s: %w", h.Name, err))
		}
		err := m.Systemd.RunOnce(ctx, systemd.Command{
			Unit:        "nodeward-hook-" + h.Name + ".service",
			Description: "nodeward hook " + h.Name,
			// The unit leaves the marker itself, since the agent may be gone by then.
			Args:    []string{"/bin/sh", "-c", `[ -e "$2" ] || { /bin/bash -e "$1" && : >"$2"; }`, h.Name, m.Path(script), m.Path(done)},
			Timeout: h.Timeout,
		})
		if err == nil || ctx.Err() != nil || errors.Is(err, systemd.ErrAway) {
			return err
		}
		err = fmt.Errorf("the hook %s, which may take %v, failed: %w", h.Name, h.Timeout, err)
		if h.Optional {
			_ = m.note(failed, err.Error()) // Without the note it is merely tried again.
		}
		return skippedIf(h.Optional, err)
	}}, nil
}
