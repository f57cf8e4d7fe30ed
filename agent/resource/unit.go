package resource

import (
	"context"
	"fmt"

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
	summary, steps := u.steps(state, m.Systemd)
	if len(steps) == 0 {
		return nil, nil
	}
	return &Change{Summary: summary, Apply: func(ctx context.Context) error {
		for _, step := range steps {
			if err := step(ctx, u.Name); err != nil && u.Optional {
				return fmt.Errorf("%w: %w", ErrSkipped, err)
			} else if err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

type unitStep func(ctx context.Context, unit string) error

func (u Unit) steps(state systemd.State, manager Systemd) (summary string, steps []unitStep) {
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
	// stopped by someone: either way it is not ours to start again.
	add(state.Active == "failed" || state.Active == "inactive" && state.Started.IsZero(), "not running", manager.Start)
	return summary, steps
}
