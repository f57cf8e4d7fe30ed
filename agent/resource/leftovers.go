package resource

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Leftovers are files and folders that describe containers. They are removed
// while they can only be an earlier boot's: before kubelet has started in this one.
type Leftovers struct {
	Order
	Paths []string
	// Tasks is the folder in which containerd keeps the containers that run.
	Tasks string
}

// ID implements Resource.
func (Leftovers) ID() ID { return "leftovers:kubelet" }

// Check implements Resource.
func (l Leftovers) Check(ctx context.Context, m *Machine) (*Change, error) {
	found := slices.DeleteFunc(slices.Clone(l.Paths), func(path string) bool {
		_, err := os.Lstat(m.Path(path))
		return err != nil
	})
	// systemd may have forgotten that a stopped kubelet ran, but its pods still do.
	tasks, _ := os.ReadDir(m.Path(l.Tasks))
	if len(found) == 0 || len(tasks) > 0 {
		return nil, nil
	}
	state, err := m.Systemd.State(ctx, Kubelet)
	if err != nil || state.Running() || !state.Started.IsZero() && !state.Crashed() {
		return nil, err
	}
	return &Change{Summary: "left by an earlier boot: " + strings.Join(found, ", "), Apply: func(context.Context) error {
		for _, path := range found {
			if err := os.RemoveAll(m.Path(path)); err != nil {
				return fmt.Errorf("%w: removing what an earlier boot left: %w", ErrSkipped, err)
			}
		}
		return nil
	}}, nil
}
