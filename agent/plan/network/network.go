// Package network plans the instance's own network interfaces.
//
// The primary stays with the image's config, which has already proved itself by
// reaching IMDS: to reconfigure it would be to drop its address. systemd-networkd
// lets go of all others. Those of the launch are set up here, from IMDS, and the
// rest are the CNI's.
package network

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/nic"
	"github.com/nodeward/nodeward/agent/resource"
)

// unmanagedPath sorts after users' files and nodeadm's 70-eks-*, and before the
// image's 80-ec2. It is under /run so that it never reaches another instance,
// whose primary it would match.
const unmanagedPath = "/run/systemd/network/75-nodeward.network"

// Only a card with a MAC of its own has the property, so a link that udev could
// not tell from the primary does not match.
const unmanaged = `# Written by nodeward: all cards but the primary are its own or the CNI's.
[Match]
Property=ID_NET_NAME_MAC=en*
Property=!ID_NET_NAME_MAC=*%s

[Link]
Unmanaged=yes
`

// Plan returns the links of the launch, and keeps networkd off all but the primary.
func Plan(links facts.Links) resource.Plan {
	primary := links.Primary
	if primary.MAC == "" {
		return resource.Plan{}
	}
	file := resource.File{Path: unmanagedPath, Mode: 0o644, Content: fmt.Appendf(nil, unmanaged, strings.ReplaceAll(primary.MAC, ":", ""))}
	networkd := resource.Networkd{File: unmanagedPath, Primary: primary.MAC}
	if links.Crowded {
		// Until then, the image's config gives every card an equal default route.
		networkd.Blocks = []resource.ID{resource.UnitID(resource.Kubelet)}
	} else {
		// Off the way to kubelet, and still long before a CNI can attach anything.
		networkd.Order = resource.Order{Phase: resource.Run, Needs: []resource.ID{resource.UnitID(resource.Containerd)}}
	}
	plan := resource.Plan{Files: []resource.File{file}, Resources: []resource.Resource{networkd}}
	for _, link := range links.Secondary {
		if len(link.Addresses) > 0 {
			plan.Resources = append(plan.Resources, secondaryLink(link, primary))
		}
	}
	if link := primaryLink(primary, links.Secondary); len(link.Rules) > 0 {
		plan.Resources = append(plan.Resources, link)
	}
	return plan
}

func newLink(link facts.Link) resource.Link {
	return resource.Link{
		Order: resource.Order{Needs: []resource.ID{resource.NetworkdID}, Blocks: []resource.ID{resource.UnitID(resource.Kubelet)}},
		MAC:   link.MAC,
		Table: nic.FirstTable + 100*link.Card + link.Device,
	}
}

// secondaryLink sends what comes from the link's address out by the link. Its
// routes in the main table, worse than the primary's, serve programs that bind
// to the device.
func secondaryLink(link, primary facts.Link) resource.Link {
	r := newLink(link)
	r.Addresses, r.Primary = link.Addresses, primary.MAC
	for _, address := range link.Addresses {
		for _, main := range []bool{false, true} {
			r.Routes = append(r.Routes, resource.Route{To: address.Masked(), Main: main}, defaultRoute(address, main))
		}
		r.Rules = append(r.Rules, resource.Rule{From: address.Addr()})
	}
	return r
}

// primaryLink covers the one case in which the main table would send the
// primary's replies by another link: to a peer in that link's subnet.
func primaryLink(primary facts.Link, others []facts.Link) resource.Link {
	r := newLink(primary)
	for _, address := range primary.Addresses {
		before := len(r.Rules)
		for _, other := range others {
			for _, theirs := range other.Addresses {
				rule := resource.Rule{From: address.Addr(), To: theirs.Masked()}
				if theirs.Addr().Is4() == address.Addr().Is4() && rule.To != address.Masked() && !slices.Contains(r.Rules, rule) {
					r.Rules = append(r.Rules, rule)
				}
			}
		}
		if len(r.Rules) > before {
			r.Routes = append(r.Routes, defaultRoute(address, false))
		}
	}
	return r
}

// defaultRoute goes by the VPC's router, which has a subnet's first IPv4 address
// and the same link-local IPv6 address everywhere.
func defaultRoute(address netip.Prefix, main bool) resource.Route {
	if address.Addr().Is4() {
		return resource.Route{To: netip.PrefixFrom(netip.IPv4Unspecified(), 0), Via: address.Masked().Addr().Next(), Main: main}
	}
	return resource.Route{To: netip.PrefixFrom(netip.IPv6Unspecified(), 0), Via: netip.MustParseAddr("fe80:ec2::1"), Main: main}
}
