package bed

import (
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
)

// Where nodes find the cluster, the fake cloud and any server of a test's own.
const (
	HostIP   = "10.0.0.1"
	HostName = "host.bed.test" // as is any other name under bed.test
)

const (
	bridge   = "vpc"
	subnet   = "10.0.0.0/16"
	maxCards = 4000
)

// Card is a network card, whose address DHCP hands out.
type Card struct {
	MAC, IP string
	link    string // its end on the bridge
}

var cardsMade, portsTaken atomic.Int32

func newCard() Card { return card(int(cardsMade.Add(1))) }

func card(n int) Card {
	high, low := 1+n/200, 10+n%200
	return Card{
		MAC:  fmt.Sprintf("02:00:0a:00:%02x:%02x", high, low),
		IP:   fmt.Sprintf("10.0.%d.%d", high, low),
		link: fmt.Sprintf("eni%d", n),
	}
}

// Address returns a host and port that nodes can reach, and that nothing else here will use.
func Address() string {
	return net.JoinHostPort(HostIP, fmt.Sprint(21000+portsTaken.Add(1)))
}

// startNetwork makes the one subnet that all nodes of this process share, with DHCP and DNS.
func startNetwork() error {
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return err
	}
	if err := ip(
		"link add "+bridge+" address 02:00:0a:00:00:01 type bridge",
		"address add "+HostIP+"/16 dev "+bridge,
		"link set "+bridge+" up",
	); err != nil {
		return err
	}

	var leases strings.Builder
	for n := range maxCards {
		fmt.Fprintf(&leases, "%s,%s\n", card(n).MAC, card(n).IP)
	}
	if err := os.WriteFile(scratch+"/cards", []byte(leases.String()), 0o644); err != nil {
		return err
	}
	// dnsmasq goes into the background once it listens.
	_, err := command("dnsmasq", "--conf-file=/dev/null", "--pid-file=", "--leasefile-ro",
		"--log-facility="+scratch+"/dnsmasq.log", "--no-resolv", "--no-hosts", "--local=/#/",
		"--address=/bed.test/"+HostIP, "--dhcp-range=10.0.0.0,static,255.255.0.0,12h", "--no-ping",
		"--dhcp-authoritative", "--dhcp-ignore-clid", "--dhcp-hostsfile="+scratch+"/cards",
		fmt.Sprint("--dhcp-lease-max=", maxCards))
	return err
}

func ip(commands ...string) error {
	for _, args := range commands {
		if _, err := command(append([]string{"ip"}, strings.Fields(args)...)...); err != nil {
			return err
		}
	}
	return nil
}
