package resource

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/godbus/dbus/v5"

	"github.com/nodeward/nodeward/agent/systemd"
)

// Machine is what resources act on.
type Machine struct {
	// Root is prefixed to every path. It is empty on a node.
	Root    string
	Systemd Systemd
	Images  Images
	Node    Node
	// Probe asks a daemon, once, whether it can serve.
	Probe func(context.Context, Daemon) error

	withheld atomic.Pointer[os.File]
}

// Path returns where the node's path is, under Root.
func (m *Machine) Path(path string) string { return filepath.Join("/", m.Root, path) }

// systemBus connects to the bus, which is the only way to logind and networkd.
func (m *Machine) systemBus(ctx context.Context) (*dbus.Conn, error) {
	return dbus.Connect("unix:path="+m.Path("/run/dbus/system_bus_socket"), dbus.WithContext(ctx))
}

// Systemd is the service manager. Jobs are awaited.
type Systemd interface {
	State(ctx context.Context, unit string) (systemd.State, error)
	Start(ctx context.Context, unit string) error
	StartAhead(ctx context.Context, unit, of string) error
	Stop(ctx context.Context, unit string) error
	Restart(ctx context.Context, unit string) error
	Reload(ctx context.Context, unit string) error
	Enable(ctx context.Context, unit string) error
	Disable(ctx context.Context, unit string) error
	Unmask(ctx context.Context, unit string) error
	DaemonReload(ctx context.Context) error
	RunOnce(ctx context.Context, job systemd.Command) error
	LastWords(ctx context.Context, unit string) string
}
