package resource

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/vishvananda/netlink"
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

// rulePriority is nodeadm's: just before the main table, after all of a CNI's.
const rulePriority = 32765

// ID implements Resource.
func (l Link) ID() ID { return ID("link:" + l.MAC) }

// A linkStep adds one missing thing.
type linkStep struct {
	missing string
	add     func() error
}

// Check implements Resource.
func (l Link) Check(_ context.Context, m *Machine) (*Change, error) {
	card, ok := nic.Find(m.Root, l.MAC)
	if !ok && !disk.Booting() {
		return nil, nil // It was detached.
	}
	if !ok || !card.Named() {
		return nil, l.failure(errors.New("waiting for it to appear"))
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

// unlessBooting lets an error hold up the node only for its first minutes.
func unlessBooting(err error) error {
	if disk.Booting() {
		return err
	}
	return skipped(err)
}

func (l Link) steps(m *Machine, have nic.State) (steps []linkStep) {
	index := have.Link.Attrs().Index
	addresses := slices.DeleteFunc(slices.Clone(l.Addresses), func(want netip.Prefix) bool {
		return slices.ContainsFunc(have.Addresses, func(a netlink.Addr) bool { return a.IP.Equal(want.Addr().AsSlice()) })
	})
	if l.Primary != "" && (have.Link.Attrs().Flags&net.FlagUp == 0 || len(addresses) > 0) {
		steps = append(steps, linkStep{"its set-up", func() error { return l.bringUp(m, have.Link) }})
	}
	for _, want := range addresses {
		// The kernel's own subnet route would tie with the primary's. The VPC hands
		// out each address once, so there is no duplicate to detect.
		address := &netlink.Addr{IPNet: ipNet(want), Flags: unix.IFA_F_NOPREFIXROUTE | unix.IFA_F_NODAD}
		steps = append(steps, linkStep{"the address " + want.String(), func() error { return netlink.AddrAdd(have.Link, address) }})
	}
	for _, want := range l.Routes {
		route := &netlink.Route{LinkIndex: index, Dst: ipNet(want.To), Gw: want.Via.AsSlice(), Table: l.Table, Protocol: unix.RTPROT_STATIC}
		if !want.Via.IsValid() {
			route.Scope = netlink.SCOPE_LINK
		} else if want.Via.Is4() {
			route.Flags = unix.RTNH_F_ONLINK
		}
		if want.Main {
			route.Table, route.Priority = unix.RT_TABLE_MAIN, l.Table
		}
		if !slices.ContainsFunc(have.Routes, func(r netlink.Route) bool { return r.Table == route.Table && prefix(r.Dst) == want.To }) {
			steps = append(steps, linkStep{fmt.Sprintf("the route to %s in table %d", want.To, route.Table), func() error { return netlink.RouteAppend(route) }})
		}
	}
	for _, want := range l.Rules {
		from := netip.PrefixFrom(want.From, want.From.BitLen())
		rule := netlink.NewRule()
		rule.Priority, rule.Table, rule.Src, rule.Dst = rulePriority, l.Table, ipNet(from), ipNet(want.To)
		if !slices.ContainsFunc(have.Rules, func(r netlink.Rule) bool {
			return r.Table == l.Table && prefix(r.Src) == from && prefix(r.Dst) == want.To
		}) {
			steps = append(steps, linkStep{"the rule from " + want.From.String(), func() error { return netlink.RuleAdd(rule) }})
		}
	}
	return steps
}

func (l Link) bringUp(m *Machine, link netlink.Link) error {
	// A router's advertisement would add a default route as good as the primary's.
	// The file is absent where IPv6 is off.
	_ = os.WriteFile(m.Path("/proc/sys/net/ipv6/conf/"+link.Attrs().Name+"/accept_ra"), []byte("0"), 0)
	if primary, ok := nic.Find(m.Root, l.Primary); ok && primary.MTU() != link.Attrs().MTU {
		if err := netlink.LinkSetMTU(link, primary.MTU()); err != nil {
			return err
		}
	}
	return netlink.LinkSetUp(link)
}

func ipNet(p netip.Prefix) *net.IPNet {
	if !p.IsValid() {
		return nil
	}
	return &net.IPNet{IP: p.Addr().AsSlice(), Mask: net.CIDRMask(p.Bits(), p.Addr().BitLen())}
}

func prefix(n *net.IPNet) netip.Prefix {
	p, _ := netip.ParsePrefix(n.String()) // nil gives the zero Prefix.
	return p
}
