package facts

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nodeward/nodeward/agent/cloud"
)

// Link is an ENI.
type Link struct {
	MAC string `json:"mac"`
	// Card and Device are its network card's index, and its own on that card.
	Card   int `json:"card,omitempty"`
	Device int `json:"device,omitempty"`
	// Addresses has its first address of each family, with the subnet's length.
	// Any others may be pods'. An ENI that is EFA-only or detached has none.
	Addresses []netip.Prefix `json:"addresses,omitempty"`
}

const macsPath = "network/interfaces/macs/"

func describeLink(ctx context.Context, imds *cloud.Client, mac string) (Link, error) {
	answers, err := askAll(ctx, imds, macsPath+mac+"/", "device-number", "network-card",
		"local-ipv4s", "subnet-ipv4-cidr-block", "ipv6s", "subnet-ipv6-cidr-blocks")
	if err != nil {
		return Link{}, err
	}
	link := Link{MAC: mac}
	if link.Device, err = strconv.Atoi(answers[0]); err != nil {
		return link, nil // IMDS does not know it.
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
