// Package eksctl reads what an eksctl ClusterConfig says about nodes.
package eksctl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config/shape"
)

// Cluster is a ClusterConfig.
type Cluster struct {
	Metadata struct {
		Name    string            `json:"name"`
		Region  string            `json:"region"`
		Version string            `json:"version"`
		Tags    map[string]string `json:"tags"`
	} `json:"metadata"`
	Zones      []string `json:"availabilityZones"`
	LocalZones []string `json:"localZones"`
	Network    struct {
		ServiceIPv4CIDR string `json:"serviceIPv4CIDR"`
	} `json:"kubernetesNetworkConfig"`
	VPC struct {
		Subnets struct {
			Private map[string]Subnet `json:"private"`
			Public  map[string]Subnet `json:"public"`
		} `json:"subnets"`
	} `json:"vpc"`
	// Groups has the self-managed groups, then the managed ones.
	Groups []Group `json:"-"`

	source *shape.Value
}

// Subnet is known by its ID, its zone or both.
type Subnet struct {
	ID   string `json:"id"`
	Zone string `json:"az"`
}

// Group returns the group of this name or, for no name, the only one.
func (c *Cluster) Group(name string) (Group, error) {
	var names []string
	for _, g := range c.Groups {
		if g.Name == name || name == "" && len(c.Groups) == 1 {
			return g, nil
		}
		names = append(names, g.Name)
	}
	switch {
	case len(names) == 0:
		return Group{}, fmt.Errorf("%s has no nodeGroups or managedNodeGroups", c.source.Source)
	case name == "":
		return Group{}, fmt.Errorf("%s has %d node groups; pick one with --nodegroup: %s", c.source.Source, len(names), strings.Join(names, ", "))
	}
	return Group{}, fmt.Errorf("%s has no node group %q; %s", c.source.Source, name,
		cmp.Or(shape.DidYouMean(shape.Nearest(name, names)), "it has "+strings.Join(names, ", ")))
}

// Subnets returns the subnets that the file puts a group in. There are none
// where the group has zones of its own, or eksctl is to make the VPC.
func (c *Cluster) Subnets(g Group) (subnets []Subnet) {
	named := c.VPC.Subnets.Public
	if g.PrivateNetworking {
		named = c.VPC.Subnets.Private
	}
	names := g.Subnets
	if len(names)+len(g.Zones)+len(g.LocalZones) == 0 {
		names = slices.Sorted(maps.Keys(named))
	}
	for _, name := range names {
		subnet, known := named[name]
		switch {
		case !known:
			subnet.ID = name
		case subnet.Zone == "" && (subnet.ID == "" || strings.HasPrefix(name, cmp.Or(c.Metadata.Region, name+" "))):
			subnet.Zone = name // A subnet's key is its zone, unless it is a name.
		}
		subnets = append(subnets, subnet)
	}
	return subnets
}
