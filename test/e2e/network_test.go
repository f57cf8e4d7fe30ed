package e2e

import (
	"fmt"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// routing prints all that decides where a packet goes, but for the kernel's own.
const routing = `{ ip -br address | grep ^ens; ip rule; ip -6 rule; ip route show table all | grep -v 'proto kernel'; } | sort`

// wantReplies drops what leaves by the wrong card, as the VPC does, and then
// connects to kubelet at each card's address.
func wantReplies(t *testing.T, n *bed.Node, cards []bed.Card) {
	t.Helper()
	for i, card := range cards {
		n.Run(t, fmt.Sprintf("iptables -I OUTPUT -s %s -o ens+ -j DROP; iptables -I OUTPUT -s %[1]s -o ens%d -j ACCEPT", card.IP, 5+i))
	}
	for _, card := range cards {
		wantAnswer(t, card.IP)
	}
	n.Expect(t, "ip -j route get 192.0.2.1 | jq -r '.[].dev'; ip -j route get "+bed.HostIP+" | jq -r '.[].dev'", "ens5\nens5")
}

func wantAnswer(t *testing.T, address string) {
	t.Helper()
	bed.Eventually(t, time.Minute, func() error {
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(address, "10250"), 10*time.Second)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func wantRoutesRestored(t *testing.T, n *bed.Node) {
	t.Helper()
	n.Run(t, routing+" >/run/routing")
	for _, damage := range []string{
		"ip rule delete table 10001", "ip route flush table 10002", "ip -4 address flush ens6", "ip link set ens7 down",
	} {
		n.Run(t, damage)
		n.Until(t, routing+" | diff /run/routing -")
	}
}

// wantCNILeftAlone does what the VPC CNI does: it attaches a card, and routes pods by it.
func wantCNILeftAlone(t *testing.T, n *bed.Node) {
	t.Helper()
	card := n.PlugCard(t)
	wantUnmanaged(t, n, "ens8")
	n.Run(t, `
		ip link set ens8 up; ip address add `+card.IP+`/16 dev ens8 noprefixroute
		ip route add default via `+bed.HostIP+` dev ens8 onlink table 4
		ip route add blackhole 10.0.200.0/26 table 5
		ip rule add from 10.0.200.1 table 4 priority 1536; ip rule add to 10.0.200.1 table main priority 512
		ip link add eni1 type veth peer name pod1; udevadm settle`)
	n.Expect(t, "cat /sys/class/net/eni1/addr_assign_type", "1") // Still the kernel's random MAC.

	const cnis = "ip -4 -br address show ens8; ip rule; ip route show table 4; ip route show table 5; ip route show table 10001"
	before := n.Run(t, cnis)
	n.Run(t, "systemctl restart systemd-networkd")
	n.Until(t, "networkctl list ens5 | grep 'routable *configured'")
	n.Run(t, "nodeward reconcile")
	n.Expect(t, cnis, before)
}

func wantUnmanaged(t *testing.T, n *bed.Node, name string) {
	t.Helper()
	n.Until(t, "networkctl list "+name+" | grep unmanaged")
	n.Run(t, "nodeward reconcile")
	n.Expect(t, "ip -4 -br address show "+name+"; ip -4 route show table all dev "+name, "")
}

func TestNetworkOverReboots(t *testing.T) {
	bed.Soak(t)
	// The second card is dual-stack, and the third is in another subnet and on another network card.
	const ipv6, farIP = "2001:db8::6", "10.1.0.7"
	bed.Host(t, "sh", "-ec", "ip address add fe80:ec2::1/64 dev vpc nodad; ip address add 2001:db8::1/64 dev vpc nodad; ip address add 10.1.0.1/24 dev vpc")
	n := bed.Machine(t, bed.Installed(), bed.Cards(3), bed.NodeConfig(`kubelet: {config: {address: "::"}}`), bed.Instance(func(i *fakecloud.Instance) {
		i.NICs[1].IPv6, i.NICs[1].Subnet6 = []netip.Addr{netip.MustParseAddr(ipv6)}, netip.MustParsePrefix("2001:db8::/64")
		i.NICs[2].IPv4, i.NICs[2].Subnet = []netip.Addr{netip.MustParseAddr(farIP)}, netip.MustParsePrefix("10.1.0.0/24")
		i.NICs[2].Card = 1
	}))
	ours := []bed.Card{n.Cards[0], n.Cards[1], {IP: farIP}}
	check := func() {
		t.Helper()
		n.WaitState(t, "ready")
		wantReplies(t, n, ours)
		wantAnswer(t, ipv6)
		n.Expect(t, "ip -j route get 2001:db8:1::1 from "+ipv6+" | jq -r '.[] | .table, .gateway'", "10001\nfe80:ec2::1")
		n.Expect(t, "ip -j route get 10.1.0.1 | jq -r '.[].dev'; ip -j route get 10.1.0.1 from "+n.IP+" | jq -r '.[].dev'", "ens7\nens5")
	}
	check()
	wantCNILeftAlone(t, n)
	check()

	n.Reboot(t)
	check()
	wantUnmanaged(t, n, "ens8")

	// The VPC CNI takes a card of the launch, unless that is tagged no_manage.
	n.Run(t, "nodeward pause 5m; ip -4 address flush ens7; ip address add "+farIP+"/24 dev ens7; ip route delete 10.1.0.0/24 dev ens7")
	n.Run(t, "nodeward resume; nodeward reconcile")
	n.Until(t, "ip route show table 10102 | grep default")
	n.Expect(t, "ip -4 route show dev ens7", "")

	// A file of the user's keeps its card with networkd.
	n.WriteFile(t, "/etc/systemd/network/10-mine.network", "[Match]\nName=ens6\n[Network]\nAddress=192.0.2.6/24\n")
	n.Run(t, "networkctl reload")
	n.Until(t, "networkctl list ens6 | grep configured")
	n.Run(t, "nodeward reconcile")
	n.Expect(t, "ip -j -4 address show ens6 | jq -r '.[].addr_info[].local'", "192.0.2.6")
}
