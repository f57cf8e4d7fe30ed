// Package nic reads the machine's network cards. Links without hardware behind
// them, such as pods' veths, are none of its business.
package nic

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vishvananda/netlink"
)

// The routing tables that nodeward uses, as nodeadm numbers them.
const (
	FirstTable = 10000
	LastTable  = 19999
)

// Card is a network interface with a device.
type Card struct {
	root      string
	Name, MAC string
}

// Cards lists the cards. It asks the buses, which costs nothing for each pod.
func Cards(root string) (cards []Card) {
	for _, bus := range []string{"pci", "virtio", "xen"} {
		paths, _ := filepath.Glob(filepath.Join("/", root, "sys/bus", bus, "devices/*/net/*")) // The pattern is valid.
		for _, path := range paths {
			card := Card{root: root, Name: filepath.Base(path)}
			// Sysfs shows the links of the network namespace that mounted it.
			card.MAC = card.attribute("address")
			if card.MAC != "" {
				cards = append(cards, card)
			}
		}
	}
	return cards
}

// Find returns the card with this MAC.
func Find(root, mac string) (Card, bool) {
	cards := Cards(root)
	if i := slices.IndexFunc(cards, func(card Card) bool { return card.MAC == mac }); i >= 0 {
		return cards[i], true
	}
	return Card{}, false
}

func (c Card) read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join("/", c.root, filepath.Join(path...)))
	return strings.TrimSpace(string(data))
}

func (c Card) attribute(name string) string { return c.read("sys/class/net", c.Name, name) }

// MTU returns the card's MTU.
func (c Card) MTU() int {
	mtu, _ := strconv.Atoi(c.attribute("mtu"))
	return mtu
}

// Named reports whether udev is done with the card. It cannot rename one that
// is up.
func (c Card) Named() bool {
	_, err := os.Stat(filepath.Join("/", c.root, "run/udev"))
	return err != nil || c.read("run/udev/data", "n"+c.attribute("ifindex")) != ""
}

// NetworkFile returns the name of the file that systemd-networkd configures the
// card by, or "" if it leaves the card alone.
func (c Card) NetworkFile() string {
	for line := range strings.Lines(c.read("run/systemd/netif/links", c.attribute("ifindex"))) {
		if path, ok := strings.CutPrefix(strings.TrimSpace(line), "NETWORK_FILE="); ok {
			return filepath.Base(path)
		}
	}
	return ""
}

// State is what the kernel has for a card, and all routing rules.
type State struct {
	Link      netlink.Link
	Addresses []netlink.Addr
	Routes    []netlink.Route
	Rules     []netlink.Rule
}

// Read returns the card's state.
func Read(card Card) (state State, err error) {
	for range 10 { // Pods that come and go interrupt a dump.
		if state, err = read(card); !errors.Is(err, netlink.ErrDumpInterrupted) {
			break
		}
	}
	if err != nil {
		err = fmt.Errorf("reading the addresses and routes of %s: %w", card.Name, err)
	}
	return state, err
}

func read(card Card) (s State, err error) {
	if s.Link, err = netlink.LinkByName(card.Name); err != nil {
		return s, err
	}
	var errs [3]error
	s.Addresses, errs[0] = netlink.AddrList(s.Link, netlink.FAMILY_ALL)
	s.Routes, errs[1] = netlink.RouteListFiltered(netlink.FAMILY_ALL, &netlink.Route{LinkIndex: s.Link.Attrs().Index}, netlink.RT_FILTER_OIF|netlink.RT_FILTER_TABLE)
	s.Rules, errs[2] = netlink.RuleList(netlink.FAMILY_ALL)
	return s, errors.Join(errs[:]...)
}
