package facts

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nodeward/nodeward/agent/cloud"
)

// GatherInstance asks IMDS what instance this is. It returns all or nothing.
func GatherInstance(ctx context.Context, client *cloud.Client) (Instance, error) {
	var (
		instance   Instance
		identity   cloud.Identity
		ipv4, ipv6 []netip.Addr
	)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { identity, err = client.Identity(ctx); return })
	group.Go(func() (err error) { instance.Domain, err = client.Metadata(ctx, "services/domain"); return })
	group.Go(func() (err error) { instance.Lifecycle, err = client.Metadata(ctx, "instance-life-cycle"); return })
	group.Go(func() (err error) { ipv4, err = optionalList(ctx, client, "local-ipv4", netip.ParseAddr); return })
	group.Go(func() (err error) {
		if instance.MAC, err = client.Metadata(ctx, "mac"); err != nil {
			return err
		}
		if _, err := net.ParseMAC(instance.MAC); err != nil {
			return fmt.Errorf("reading mac from IMDS: %w", err)
		}
		primary := "network/interfaces/macs/" + instance.MAC
		group.Go(func() (err error) { ipv6, err = optionalList(ctx, client, primary+"/ipv6s", netip.ParseAddr); return })
		instance.VPCCIDRs, err = optionalList(ctx, client, primary+"/vpc-ipv4-cidr-blocks", netip.ParsePrefix)
		return err
	})
	if err := group.Wait(); err != nil {
		return Instance{}, err
	}
	if len(ipv4) == 0 && (identity.HasIPv4 || len(ipv6) == 0) {
		return Instance{}, errors.New("IMDS does not yet have the instance's address")
	}
	instance.ID, instance.Type, instance.Region, instance.Zone = identity.ID, identity.Type, identity.Region, identity.Zone
	if len(ipv4) > 0 {
		instance.IPv4 = ipv4[0]
	}
	if len(ipv6) > 0 {
		instance.IPv6 = ipv6[0]
	}
	return instance, nil
}

// optionalList reads a path that has a value a line, or else does not exist.
func optionalList[T any](ctx context.Context, client *cloud.Client, path string, parse func(string) (T, error)) ([]T, error) {
	text, err := client.Metadata(ctx, path)
	if err != nil && !errors.Is(err, cloud.ErrNotFound) {
		return nil, err
	}
	var values []T
	for field := range strings.FieldsSeq(text) {
		value, err := parse(field)
		if err != nil {
			return nil, fmt.Errorf("reading %s from IMDS: %w", path, err)
		}
		values = append(values, value)
	}
	return values, nil
}

// AssetTag returns the instance's ID as its firmware has it, which takes no
// network. It is empty on the older types that run on Xen.
func AssetTag(root string) string {
	if tag := machine(root).text("/sys/devices/virtual/dmi/id/board_asset_tag"); strings.HasPrefix(tag, "i-") {
		return tag
	}
	return ""
}
