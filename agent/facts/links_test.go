package facts

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// cardBench is an instance whose cards can be attached in IMDS and in sysfs.
type cardBench struct {
	*testing.T
	cloud *fakecloud.Cloud
	root  string
}

func newCardBench(t *testing.T) cardBench {
	fake, _ := fakecloud.Start(t)
	fake.Default.NICs = nil
	b := cardBench{t, fake, t.TempDir()}
	b.attach(eni(0, "10.0.0.5"))
	return b
}

func eni(device int, addresses ...string) fakecloud.NIC {
	nic := fakecloud.NIC{
		MAC: fmt.Sprint("0e:00:00:00:00:0", device), Device: device,
		Subnet: netip.MustParsePrefix("10.0.0.0/24"), Subnet6: netip.MustParsePrefix("2001:db8::/64"),
	}
	for _, text := range addresses {
		if address := netip.MustParseAddr(text); address.Is4() {
			nic.IPv4 = append(nic.IPv4, address)
		} else {
			nic.IPv6 = append(nic.IPv6, address)
		}
	}
	return nic
}

func (b cardBench) write(path, content string) {
	path = filepath.Join(b.root, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		b.Fatal(err)
	}
}

func (b cardBench) plug(nic fakecloud.NIC) {
	b.write(fmt.Sprintf("sys/bus/pci/devices/%[1]d/net/eth%[1]d", nic.Device), "")
	b.write(fmt.Sprintf("sys/class/net/eth%d/address", nic.Device), nic.MAC+"\n")
}

func (b cardBench) announce(nic fakecloud.NIC) {
	b.cloud.Update(func() { b.cloud.Default.NICs = append(b.cloud.Default.NICs, nic) })
}

func (b cardBench) attach(nic fakecloud.NIC) {
	b.plug(nic)
	b.announce(nic)
}

// gather wants the secondaries as the MAC's last digit and the addresses.
func (b cardBench) gather(known Links, want string) Links {
	b.Helper()
	links, err := gatherLinks(b.Context(), cloud.New(b.root), b.root, known)
	var got []string
	for _, link := range links.Secondary {
		got = append(got, fmt.Sprint(link.MAC[16:], link.Addresses))
	}
	if err != nil || strings.Join(got, " ") != want || links.Primary.MAC == "" {
		b.Fatalf("got %q, the primary %v and %v, want %q", got, links.Primary, err, want)
	}
	return links
}

func TestLinksTakeTheFirstAddressOfEachFamily(t *testing.T) {
	b := newCardBench(t)
	b.attach(eni(1, "10.0.0.6", "10.0.0.7", "2001:db8::6", "2001:db8::7"))
	b.attach(eni(2, "169.254.0.9", "2001:db8::8"))
	b.announce(eni(3))
	b.gather(Links{}, "1[10.0.0.6/24 2001:db8::6/64] 2[2001:db8::8/64] 3[]")
}

func TestALaterLinkNeverBecomesOurs(t *testing.T) {
	b := newCardBench(t)
	known := b.gather(Links{}, "")
	b.attach(eni(1, "10.0.0.6"))
	if later := b.gather(known, ""); known.Crowded || !later.Crowded {
		t.Errorf("Crowded was %v, and is %v", known.Crowded, later.Crowded)
	}
}

func TestALinkThatIMDSIsLateWithStaysOurs(t *testing.T) {
	b := newCardBench(t)
	b.plug(eni(1))
	known := b.gather(Links{}, "1[]")
	b.announce(eni(1, "10.0.0.6"))
	b.gather(known, "1[10.0.0.6/24]")
}

func TestLinksOfANodeThatAlreadyRuns(t *testing.T) {
	b := newCardBench(t)
	b.attach(eni(1, "10.0.0.6"))
	b.attach(eni(2, "10.0.0.7"))
	b.write("run/containerd/io.containerd.runtime.v2.task/k8s.io/pod", "")
	b.write("sys/class/net/eth2/ifindex", "4")
	b.write("run/systemd/netif/links/4", "NETWORK_FILE=/usr/lib/systemd/network/80-ec2.network\n")
	b.gather(Links{}, "2[10.0.0.7/24]")

	verdicts := "etc/eks/nodeadm/udev-net-manager/" + b.cloud.Default.ID
	b.write(verdicts+"/eth1", "io.systemd.Network")
	b.write(verdicts+"/eth2", "cni")
	b.gather(Links{}, "1[10.0.0.6/24]")
}
