package facts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/nic"
)

// Links are the network interfaces that the instance was launched with.
type Links struct {
	// Primary is zero where no card has its MAC, as in a container. It has
	// addresses only if there are others.
	Primary   Link   `json:"primary,omitzero"`
	Secondary []Link `json:"secondary,omitempty"`
	// Crowded says that there are cards besides the primary, ours or not.
	Crowded bool `json:"crowded,omitempty"`
}

// Link is an ENI.
type Link struct {
	MAC string `json:"mac"`
	// Card and Device are its network card's index, and its own on that card.
	Card   int `json:"card,omitempty"`
	Device int `json:"device,omitempty"`
	// Addresses has its first address of each family, with the subnet's length.
	// Any others may be pods'.
	Addresses []netip.Prefix `json:"addresses,omitempty"`
}

const macsPath = "network/interfaces/macs/"

// GatherLinks finds the ENIs that are the instance's own. known is the answer
// from earlier in this instance's life, if any: no other ENI becomes ours.
func GatherLinks(ctx context.Context, imds *cloud.Client, known Links) (Links, error) {
	links, err := gatherLinks(ctx, imds, "", known)
	if err != nil {
		return Links{}, fmt.Errorf("looking up the network interfaces: %w", err)
	}
	return links, nil
}

func gatherLinks(ctx context.Context, imds *cloud.Client, root string, known Links) (Links, error) {
	answers, err := askAll(ctx, imds, "", "mac", macsPath)
	if err != nil {
		return Links{}, err
	}
	primary := answers[0]
	if primary == "" || !strings.Contains(answers[1], primary) {
		return Links{}, errors.New("IMDS does not list the primary yet")
	}
	// IMDS has answered, so the driver is loaded.
	cards := nic.Cards(root)
	if !slices.ContainsFunc(cards, func(card nic.Card) bool { return card.MAC == primary }) {
		return Links{}, nil
	}
	macs := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(answers[1], "/", "")), func(mac string) bool { return mac == primary })
	links := Links{Primary: Link{MAC: primary}, Crowded: len(cards) > 1 || len(macs) > 0}
	if len(macs) == 0 {
		return links, nil
	}
	ours, err := ownership(ctx, imds, root, known)
	if err != nil {
		return Links{}, err
	}
	if macs = slices.DeleteFunc(macs, func(mac string) bool { return !ours(mac) }); len(macs) == 0 {
		return links, nil
	}

	all := make([]Link, 1+len(macs))
	var group errgroup.Group
	group.SetLimit(4) // IMDS drops what comes too fast, and an instance can have dozens.
	for i, mac := range append([]string{primary}, macs...) {
		group.Go(func() (err error) {
			all[i], err = describeLink(ctx, imds, mac)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Links{}, err
	}
	// An EFA-only interface has no address, and nothing to set up.
	links.Primary, links.Secondary = all[0], slices.DeleteFunc(all[1:], func(link Link) bool { return len(link.Addresses) == 0 })
	slices.SortFunc(links.Secondary, func(a, b Link) int { return cmp.Or(a.Card-b.Card, a.Device-b.Device) })
	return links, nil
}

// ownership returns the test that tells the launch's ENIs from the CNI's.
func ownership(ctx context.Context, imds *cloud.Client, root string, known Links) (func(mac string) bool, error) {
	if known.Primary.MAC != "" {
		return func(mac string) bool {
			return slices.ContainsFunc(known.Secondary, func(link Link) bool { return link.MAC == mac })
		}, nil
	}
	instance, err := imds.Identity(ctx)
	if err != nil {
		return nil, err
	}
	// nodeadm keeps a file for each card, which names its owner.
	verdicts := filepath.Join("/", root, "etc/eks/nodeadm/udev-net-manager", filepath.Base(instance.ID))
	_, notNodeadm := os.Stat(verdicts)
	_, notRunning := os.Stat(filepath.Join("/", root, "run/containerd/io.containerd.runtime.v2.task/k8s.io"))
	return func(mac string) bool {
		card, present := nic.Find(root, mac)
		switch {
		case notNodeadm == nil:
			owner, _ := os.ReadFile(filepath.Join(verdicts, card.Name)) //nolint:gosec // The kernel's name for a card.
			return strings.TrimSpace(string(owner)) == "io.systemd.Network"
		case notRunning == nil: // A card that networkd looks after must not be orphaned.
			return present && card.NetworkFile() != ""
		default: // No pod has run, so no CNI has.
			return true
		}
	}, nil
}

func describeLink(ctx context.Context, imds *cloud.Client, mac string) (Link, error) {
	answers, err := askAll(ctx, imds, macsPath+mac+"/", "device-number", "network-card",
		"local-ipv4s", "subnet-ipv4-cidr-block", "ipv6s", "subnet-ipv6-cidr-blocks")
	if err != nil {
		return Link{}, err
	}
	link := Link{MAC: mac}
	if link.Device, err = strconv.Atoi(answers[0]); err != nil {
		return Link{}, fmt.Errorf("IMDS has no device number for %s yet", mac)
	}
	link.Card, _ = strconv.Atoi(answers[1]) // A type with one card has no such key.
	for family := range slices.Chunk(answers[2:], 2) {
		addresses, subnets := strings.Fields(family[0]), strings.Fields(family[1])
		if len(addresses) == 0 {
			continue
		}
		address, err := netip.ParseAddr(addresses[0])
		if address.IsLinkLocalUnicast() {
			continue // What an IPv6-only ENI has for IPv4.
		}
		i := slices.IndexFunc(subnets, func(text string) bool {
			subnet, _ := netip.ParsePrefix(text)
			return subnet.Contains(address)
		})
		if err != nil || i < 0 {
			return Link{}, fmt.Errorf("IMDS gives %s the address %q, which is not in its subnets %q", mac, addresses[0], subnets)
		}
		link.Addresses = append(link.Addresses, netip.PrefixFrom(address, netip.MustParsePrefix(subnets[i]).Bits()))
	}
	return link, nil
}

// askAll reads keys of a folder side by side. One that does not exist is "".
func askAll(ctx context.Context, imds *cloud.Client, folder string, keys ...string) ([]string, error) {
	answers := make([]string, len(keys))
	var group errgroup.Group
	for i, key := range keys {
		group.Go(func() (err error) {
			if answers[i], err = imds.Metadata(ctx, folder+key); errors.Is(err, cloud.ErrNotFound) {
				return nil
			}
			return err
		})
	}
	return answers, group.Wait()
}
