package resource

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/systemd"
)

// Module is a kernel module that should be loaded. The node goes on without one
// that will not load.
type Module struct {
	Order
	Name string
}

// ID implements Resource.
func (k Module) ID() ID { return ID("module:" + k.kernelName()) }

func (k Module) kernelName() string { return strings.ReplaceAll(k.Name, "-", "_") }

// Check implements Resource.
func (k Module) Check(_ context.Context, m *Machine) (*Change, error) {
	// An alias, or a module that is built in, may have no folder of its name.
	folder, unlisted := m.Path("/sys/module/"+k.kernelName()), marker("modules", k.kernelName())
	if _, err := os.Stat(folder); err == nil || m.marked(unlisted) {
		return nil, nil
	}
	return &Change{Summary: "not loaded", Apply: func(ctx context.Context) error {
		err := m.Systemd.RunOnce(ctx, systemd.Command{
			Unit:        "nodeward-modprobe-" + k.kernelName() + ".service",
			Description: "Load the kernel module " + k.Name,
			Args:        []string{"/sbin/modprobe", "--", k.Name},
			Timeout:     time.Minute,
		})
		if err != nil {
			return fmt.Errorf("%w: loading the kernel module %s: %w", ErrSkipped, k.Name, err)
		}
		if _, err := os.Stat(folder); err != nil {
			return m.mark(unlisted)
		}
		return nil
	}}, nil
}
