package resource

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/nic"
)

// Networkd says that systemd-networkd has read File, which has it leave alone
// all cards but the primary. It is reloaded, and never restarted: a reload
// touches only the links whose file changed.
type Networkd struct {
	Order
	File, Primary string
}

// NetworkdID is the ID of the Networkd.
const NetworkdID ID = "networkd:cards"

// ID implements Resource.
func (Networkd) ID() ID { return NetworkdID }

// Check implements Resource.
func (n Networkd) Check(_ context.Context, m *Machine) (*Change, error) {
	file, err := os.Stat(m.Path(n.File))
	if err != nil {
		return nil, nil // The File reports that.
	}
	// networkd will not say what it has read, so a marker has the file's time.
	loaded := marker("networkd", file.ModTime().UTC().String())
	if m.marked(loaded) {
		return nil, nil
	}
	if _, ok := nic.Find(m.Root, n.Primary); !ok {
		return nil, nil
	}
	return &Change{Summary: "has not read " + n.File, Apply: func(ctx context.Context) error {
		if err := n.reload(ctx, m); err != nil {
			return unlessBooting(fmt.Errorf("reloading systemd-networkd: %w", err))
		}
		return m.mark(loaded)
	}}, nil
}

func (n Networkd) reload(ctx context.Context, m *Machine) error {
	state, err := m.Systemd.State(ctx, "systemd-networkd.service")
	if err != nil || state.Stopped() {
		return err // It reads the file if it ever starts.
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	// Before systemd 252 the unit has no reload, and systemd would restart it.
	bus, err := m.systemBus(ctx)
	if err != nil {
		return err
	}
	defer bus.Close()
	const name = "org.freedesktop.network1"
	if err := bus.Object(name, "/org/freedesktop/network1").CallWithContext(ctx, name+".Manager.Reload", 0).Err; err != nil {
		return err
	}
	// It answers first and lets go after, taking its addresses with it. A file
	// that sorts before ours is the user's choice, and keeps its card.
	held := func(card nic.Card) bool { return card.MAC != n.Primary && card.NetworkFile() > filepath.Base(n.File) }
	for ctx.Err() == nil && slices.ContainsFunc(nic.Cards(m.Root), held) {
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}
