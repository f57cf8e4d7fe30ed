package resource

import (
	"net"
	"net/netip"
	"slices"
	"testing"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/nodeward/nodeward/agent/nic"
)

func TestLinkAddsOnlyWhatIsMissing(t *testing.T) {
	address := netip.MustParsePrefix("10.0.9.7/24")
	subnet, host := ipNet(address.Masked()), ipNet(netip.PrefixFrom(address.Addr(), 32))
	link := Link{
		Table: 10001, Primary: "other", Addresses: []netip.Prefix{address}, Rules: []Rule{{From: address.Addr()}},
		Routes: []Route{{To: address.Masked()}, {To: address.Masked(), Main: true}},
	}
	for name, c := range map[string]struct {
		change func(*nic.State)
		want   []string
	}{
		"nothing":    {func(*nic.State) {}, nil},
		"down":       {func(s *nic.State) { s.Link.Attrs().Flags = 0 }, []string{"its set-up"}},
		"no address": {func(s *nic.State) { s.Addresses = nil }, []string{"its set-up", "the address 10.0.9.7/24"}},
		"no routes": {
			func(s *nic.State) { s.Routes = nil },
			[]string{"the route to 10.0.9.0/24 in table 10001", "the route to 10.0.9.0/24 in table 254"},
		},
		"only the CNI's rule": {func(s *nic.State) { s.Rules[0].Table = 2 }, []string{"the rule from 10.0.9.7"}},
		"taken by the CNI": {
			func(s *nic.State) { s.Addresses[0].Flags, s.Routes = 0, nil },
			[]string{"the route to 10.0.9.0/24 in table 10001"},
		},
	} {
		have := nic.State{
			Link:      &netlink.Device{LinkAttrs: netlink.LinkAttrs{Flags: net.FlagUp}},
			Addresses: []netlink.Addr{{IPNet: ipNet(address), Flags: unix.IFA_F_NOPREFIXROUTE}},
			Routes:    []netlink.Route{{Table: 10001, Dst: subnet}, {Table: unix.RT_TABLE_MAIN, Dst: subnet}},
			Rules:     []netlink.Rule{{Table: 10001, Src: host}},
		}
		c.change(&have)
		var got []string
		for _, step := range link.steps(&Machine{}, have) {
			got = append(got, step.missing)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
