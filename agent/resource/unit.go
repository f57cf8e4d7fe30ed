package resource

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/nodeward/nodeward/agent/systemd"
)

// Unit is a systemd unit that should be running, or else should not.
type Unit struct {
	Order
	Name string
	// Enable also makes it start at boot.
	Enable bool
	// Off wants it stopped and disabled.
	Off bool
	// Optional lets the node go on without it.
	Optional bool
}

// UnitID returns the ID of the Unit or Daemon with this name.
func UnitID(name string) ID { return ID("unit:" + name) }

// ID implements Resource.
func (u Unit) ID() ID { return UnitID(u.Name) }

// Check implements Resource.
func (u Unit) Check(ctx context.Context, m *Machine) (*Change, error) {
	state, err := m.Systemd.State(ctx, u.Name)
	if err != nil {
		return nil, err
	}
	summary, steps := u.steps(state, m)
	if len(steps) == 0 {
		return nil, nil
	}
	return &Change{Summary: summary, Apply: func(ctx context.Context) error {
		for _, step := range steps {
			if err := step(ctx, u.Name); err != nil {
				return skippedIf(u.Optional, err)
			}
		}
		return nil
	}}, nil
}

type unitStep func(ctx context.Context, unit string) error

func (u Unit) steps(state systemd.State, m *Machine) (summary string, steps []unitStep) {
	manager := m.Systemd
	add := func(needed bool, why string, step unitStep) {
		if needed {
			summary, steps = why, append(steps, step)
		}
	}
	if u.Off {
		add(state.Enablement == "enabled", "enabled", manager.Disable)
		add(state.Running() || state.Active == "activating", "running", manager.Stop)
		return summary, steps
	}
	masked := state.Load == "masked"
	add(masked, "masked", manager.Unmask)
	add(u.Enable && (masked || state.Enablement == "disabled"), "not enabled", manager.Enable)
	// A unit that ran in this boot and then stopped has finished, or was
	// stopped by someone: either way it is not ours to start again. systemd forgets
	// a stopped unit that no other names, hence the marker.
	ran := !state.Started.IsZero() || m.marked(marker("started", u.Name))
	add(state.Active == "failed" || state.Active == "inactive" && !ran, "not running", func(ctx context.Context, unit string) error {
		if err := manager.Start(ctx, unit); err != nil {
			return err
		}
		return m.mark(marker("started", unit))
	})
	return summary, steps
}

// Retire stops a unit whose file is gone, and forgets that it ran.
func (m *Machine) Retire(ctx context.Context, unit string) (err error) {
	_ = os.Remove(m.Path(marker("started", unit))) // It may never have.
	if !strings.HasSuffix(unit, "mount") {         // There may be data in use on one.
		err = m.Systemd.Stop(ctx, unit)
	}
	return errors.Join(err, m.Systemd.Disable(ctx, unit))
}
