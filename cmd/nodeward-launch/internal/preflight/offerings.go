package preflight

import (
	"context"
	"fmt"
	"slices"

	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/eksctl"
)

// checkOfferings wants every type in every zone, since Auto Scaling may ask for any pair.
func (r *run) checkOfferings(ctx context.Context, g eksctl.Group) Check {
	faults := r.misplaced(g)
	names, err := r.instanceTypes(ctx, g)
	if err != nil {
		return verdict(faults, stopped(err))
	}
	offerings, err := r.offerings()
	if err != nil {
		return verdict(faults, stopped(err))
	}
	zones, err := r.zonesOf(g)
	for _, name := range distinct(names) {
		lacking := slices.DeleteFunc(slices.Clone(zones), func(zone string) bool { return slices.Contains(offerings[name], zone) })
		if len(offerings[name]) == 0 {
			faults = append(faults, fmt.Sprintf("%s is not offered in %s", name, r.account.Region))
		} else if len(lacking) > 0 {
			faults = append(faults, fmt.Sprintf("%s is not offered in %s, only in %s", name, list(lacking), list(distinct(offerings[name]))))
		}
	}
	if err != nil {
		return verdict(faults, stopped(err))
	}
	return verdict(faults, result(OK, "%s in %s", list(names), list(zones)))
}

// misplaced says what is wrong with the zones that a group names.
func (r *run) misplaced(g eksctl.Group) []string {
	faults := repeated(slices.Concat(g.Zones, g.LocalZones))
	for _, zone := range g.Zones {
		if len(r.file.Zones) > 0 && !slices.Contains(r.file.Zones, zone) {
			faults = append(faults, zone+" is not among the cluster's availabilityZones")
		}
	}
	for _, zone := range g.LocalZones {
		if !slices.Contains(r.file.LocalZones, zone) {
			faults = append(faults, zone+" is not among the cluster's localZones")
		}
	}
	if g.EFA && max(len(g.Zones), len(g.Subnets)) > 1 {
		faults = append(faults, "efaEnabled needs a single zone or subnet")
	}
	if len(g.Zones)+len(g.LocalZones) > 0 {
		if zones, err := r.zones(); err == nil { // Else the check of the cluster's zones says why not.
			faults = slices.Concat(faults, r.unusable(zones, g.Zones, ""), r.unusable(zones, g.LocalZones, localZone))
		}
	}
	return faults
}

// zonesOf returns the zones that a group launches in.
func (r *run) zonesOf(g eksctl.Group) ([]string, error) {
	zones := slices.Concat(g.Zones, g.LocalZones)
	for _, subnet := range r.file.Subnets(g) {
		if subnet.Zone == "" {
			found, err := r.subnets()
			if err != nil {
				return nil, err
			}
			subnet.Zone = found[subnet.ID]
			if subnet.Zone == "" {
				return nil, fmt.Errorf("%s has no subnet %s", r.account.Region, subnet.ID)
			}
		}
		zones = append(zones, subnet.Zone)
	}
	switch {
	case len(zones) > 0:
		return distinct(zones), nil
	case len(r.file.Zones) > 0:
		return distinct(r.file.Zones), nil
	}
	zones, err := r.picked()
	return zones, blocked(err, "the cluster's zones")
}

// subnetIDs returns the subnets whose zones the file does not give.
func (r *run) subnetIDs() (ids []string) {
	for _, g := range r.Groups {
		for _, subnet := range r.file.Subnets(g) {
			if subnet.Zone == "" {
				ids = append(ids, subnet.ID)
			}
		}
	}
	return distinct(ids)
}
