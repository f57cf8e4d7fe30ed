package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/eksctl"
)

// The types of zone.
const (
	availabilityZone = "availability-zone"
	localZone        = "local-zone"
)

// EKS needs two zones for a cluster, and three are usual.
const minZones, usualZones = 2, 3

// takesClusters is false for the zones in which EKS makes no control plane.
func takesClusters(zone types.AvailabilityZone) bool {
	return !slices.Contains([]string{"use1-az3", "usw1-az2", "cac1-az3"}, aws.ToString(zone.ZoneId))
}

func repeated(names []string) (faults []string) {
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			faults = append(faults, name+" is listed twice")
		}
	}
	return slices.Compact(faults)
}

// unusable says what keeps each of the zones from taking instances.
func (r *run) unusable(zones map[string]types.AvailabilityZone, names []string, wantType string) (faults []string) {
	for _, name := range distinct(names) {
		switch zone, exists := zones[name]; {
		case !exists:
			faults = append(faults, fmt.Sprintf("%s has no zone %s", r.account.Region, name))
		case wantType != "" && aws.ToString(zone.ZoneType) != wantType:
			faults = append(faults, fmt.Sprintf("%s has the type %s, not %s", name, aws.ToString(zone.ZoneType), wantType))
		case zone.OptInStatus == types.AvailabilityZoneOptInStatusNotOptedIn:
			faults = append(faults, fmt.Sprintf("this account has not opted in to %s", name))
		case zone.State != types.AvailabilityZoneStateAvailable:
			faults = append(faults, fmt.Sprintf("%s is %s, not available", name, zone.State))
		}
	}
	return faults
}

func (r *run) checkZones(context.Context) Check {
	given := r.file.Zones
	if len(given) == 0 {
		picked, err := r.picked()
		if err != nil {
			return stopped(err)
		}
		return result(OK, "none given; picked %s", list(picked))
	}
	faults := repeated(given)
	if len(distinct(given)) < minZones {
		faults = append(faults, fmt.Sprintf("availabilityZones has only %s, and EKS needs at least two", given[0]))
	}
	zones, err := r.zones()
	if err != nil {
		return verdict(faults, stopped(err))
	}
	for _, name := range distinct(given) {
		if !takesClusters(zones[name]) {
			faults = append(faults, fmt.Sprintf("EKS does not support %s (%s)", name, aws.ToString(zones[name].ZoneId)))
		}
	}
	return verdict(append(faults, r.unusable(zones, given, availabilityZone)...), result(OK, "%s", list(given)))
}

func (r *run) checkLocalZones(context.Context) Check {
	given := r.file.LocalZones
	zones, err := r.zones()
	if err != nil {
		return verdict(repeated(given), stopped(err))
	}
	return verdict(append(repeated(given), r.unusable(zones, given, localZone)...), result(OK, "%s", list(given)))
}

// pickZones finds zones for the groups that have no place of their own.
func (r *run) pickZones(ctx context.Context) (picked []string, err error) {
	zones, err := r.zones()
	if err != nil {
		return nil, err
	}
	offerings, err := r.offerings()
	if err != nil {
		return nil, err
	}
	names := r.typesOf(ctx, slices.DeleteFunc(slices.Clone(r.Groups), func(g eksctl.Group) bool {
		return len(g.Zones)+len(g.LocalZones)+len(r.file.Subnets(g)) > 0
	}))
	for _, zone := range slices.Sorted(maps.Keys(zones)) {
		if takesClusters(zones[zone]) && r.unusable(zones, []string{zone}, availabilityZone) == nil &&
			!slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(offerings[name], zone) }) {
			picked = append(picked, zone)
		}
	}
	if len(picked) < minZones {
		return nil, fmt.Errorf("none given, and fewer than two that EKS supports offer all of %s", list(names))
	}
	return picked[:min(len(picked), usualZones)], nil
}
