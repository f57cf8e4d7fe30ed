package resource

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/nodeward/nodeward/agent/disk"
	"github.com/nodeward/nodeward/agent/nic"
)

// Link is a network interface with addresses, routes and rules. It only adds
// what is missing: whatever else is there is someone else's.
type Link struct {
	Order
	MAC string
	// Table is the link's own routing table, and the metric of its routes in the
	// main one.
	Table     int
	Addresses []netip.Prefix
	Routes    []Route
	Rules     []Rule
	// Primary is the MAC of the link whose MTU this one gets as it comes up.
	Primary string
}

// Route is a route in the link's table.
type Route struct {
	To netip.Prefix
	// Via is zero for the link's own subnet.
	Via netip.Addr
	// Main puts it in the main table instead.
	Main bool
}

// Rule sends packets from an address to the link's table.
type Rule struct {
	From netip.Addr
	// To, if set, narrows it.
	To netip.Prefix
}

// ID implements Resource.
func (l Link) ID() ID { return ID("link:" + l.MAC) }

// Check implements Resource.
func (l Link) Check(_ context.Context, m *Machine) (*Change, error) {
	card, ok := nic.Find(m.Root, l.MAC)
	if !ok && !disk.Booting() {
		return nil, nil // It was detached.
	}
	if !ok || !card.Named() {
		return nil, l.failure(errors.New("waiting for it to appear"))
	}
	if l.Primary != "" && card.NetworkFile() != "" {
		return nil, nil // A link has one owner, and a file of the user's makes it networkd.
	}
	have, err := nic.Read(card)
	if err != nil {
		return nil, l.failure(err)
	}
	steps := l.steps(m, have)
	if len(steps) == 0 {
		return nil, nil
	}
	var missing []string
	for _, step := range steps {
		missing = append(missing, step.missing)
	}
	return &Change{Summary: card.Name + " lacks " + strings.Join(missing, ", "), Apply: func(context.Context) error {
		for _, step := range steps {
			if err := step.add(); err != nil && !errors.Is(err, unix.EEXIST) {
				return l.failure(fmt.Errorf("adding %s to %s: %w", step.missing, card.Name, err))
			}
		}
		return nil
	}}, nil
}

func (l Link) failure(err error) error {
	return unlessBooting(fmt.Errorf("network interface %s: %w", l.MAC, err))
}
