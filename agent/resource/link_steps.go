package resource

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/nodeward/nodeward/agent/nic"
)

// rulePriority is nodeadm's: just before the main table, after all of a CNI's.
const rulePriority = 32765

// A linkStep adds one missing thing.
type linkStep struct {
	missing string
	add     func() error
}

func (l Link) steps(m *Machine, have nic.State) []linkStep {
	steps, shared := l.addressSteps(have)
	if l.Primary != "" && (have.Link.Attrs().Flags&net.FlagUp == 0 || len(steps) > 0) {
		steps = slices.Insert(steps, 0, linkStep{"its set-up", func() error { return l.bringUp(m, have.Link) }})
	}
	return slices.Concat(steps, l.routeSteps(have, shared), l.ruleSteps(have))
}

// addressSteps also reports whether someone else has put an address there. The
// VPC CNI does so when it takes a link for its pods.
func (l Link) addressSteps(have nic.State) (steps []linkStep, shared bool) {
	for _, want := range l.Addresses {
		if i := slices.IndexFunc(have.Addresses, func(a netlink.Addr) bool { return a.IP.Equal(want.Addr().AsSlice()) }); i >= 0 {
			shared = shared || have.Addresses[i].Flags&unix.IFA_F_NOPREFIXROUTE == 0
			continue
		}
		// The kernel's own subnet route would beat the primary's. The VPC hands out
		// each address once, so there is no duplicate to detect.
		address := &netlink.Addr{IPNet: ipNet(want), Flags: unix.IFA_F_NOPREFIXROUTE | unix.IFA_F_NODAD}
		steps = append(steps, linkStep{"the address " + want.String(), func() error { return netlink.AddrAdd(have.Link, address) }})
	}
	return steps, shared
}

// routeSteps keeps a shared link out of the main table, where it would draw the
// traffic of pods whose addresses are another link's.
func (l Link) routeSteps(have nic.State, shared bool) (steps []linkStep) {
	for _, want := range l.Routes {
		route := &netlink.Route{
			LinkIndex: have.Link.Attrs().Index, Dst: ipNet(want.To), Gw: want.Via.AsSlice(), Table: l.Table, Protocol: unix.RTPROT_STATIC,
		}
		if !want.Via.IsValid() {
			route.Scope = netlink.SCOPE_LINK
		} else if want.Via.Is4() {
			route.Flags = unix.RTNH_F_ONLINK
		}
		if want.Main {
			route.Table, route.Priority = unix.RT_TABLE_MAIN, l.Table
		}
		same := func(r netlink.Route) bool { return r.Table == route.Table && prefix(r.Dst) == want.To }
		if want.Main && shared || slices.ContainsFunc(have.Routes, same) {
			continue
		}
		steps = append(steps, linkStep{fmt.Sprintf("the route to %s in table %d", want.To, route.Table), func() error { return netlink.RouteAppend(route) }})
	}
	return steps
}

func (l Link) ruleSteps(have nic.State) (steps []linkStep) {
	for _, want := range l.Rules {
		from := netip.PrefixFrom(want.From, want.From.BitLen())
		rule := netlink.NewRule()
		rule.Priority, rule.Table, rule.Src, rule.Dst = rulePriority, l.Table, ipNet(from), ipNet(want.To)
		same := func(r netlink.Rule) bool {
			return r.Table == l.Table && prefix(r.Src) == from && prefix(r.Dst) == want.To
		}
		if !slices.ContainsFunc(have.Rules, same) {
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
