package resource

import (
	"context"
)

// Restart replaces one run of a unit that has loaded other files than it should.
type Restart struct {
	Order
	Name, Run string
}

// ID implements Resource.
func (r Restart) ID() ID { return ID("restart:" + r.Name) }

// Check implements Resource.
func (r Restart) Check(ctx context.Context, m *Machine) (*Change, error) {
	run, err := m.Systemd.State(ctx, r.Name)
	if err != nil || run.Invocation != r.Run || run.Stopped() {
		return nil, err
	}
	return &Change{Summary: "running on files that have changed", Apply: func(ctx context.Context) error {
		return skipped(m.Systemd.Restart(ctx, r.Name))
	}}, nil
}
