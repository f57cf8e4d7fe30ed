package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
)

// addresses returns the cluster's DNS address and the node's own, which is of
// the services' family. One that the user declares may come back invalid.
func (p *planner) addresses() (dns, node netip.Addr, err error) {
	user, instance := p.cfg.Node.Kubelet, p.facts.Instance
	services, err := p.services()
	if err != nil {
		return dns, node, err
	}
	if !services.IsValid() && Declared(user, "clusterDNS", "--cluster-dns") == "" {
		return dns, node, errors.New("--ip-family ipv6 needs --service-ipv6-cidr or --dns-cluster-ip")
	}
	dns = services.Masked().Addr()
	for range 10 { // EKS gives CoreDNS the tenth.
		dns = dns.Next()
	}
	node, family := instance.IPv6, "IPv6"
	if services.Addr().Is4() {
		node, family = instance.IPv4, "IPv4"
	}
	if !node.IsValid() && Declared(user, "", "--node-ip") == "" {
		return dns, node, fmt.Errorf("the cluster's services are %s, but the instance has no %[1]s address: "+
			"launch it in a subnet that assigns one, or correct spec.cluster.cidr", family)
	}
	return dns, node, nil
}

// services returns the service CIDR. bootstrap.sh may leave it out: for IPv4 it
// is then the one that EKS picks for such a VPC, and for IPv6 it is invalid.
func (p *planner) services() (netip.Prefix, error) {
	cidr, bootstrap := p.cfg.Node.Cluster.CIDR, p.cfg.Agent.Bootstrap
	if cidr == "" && bootstrap != nil {
		inTen := func(vpc netip.Prefix) bool { return vpc.Addr().Is4() && vpc.Addr().As4()[0] == 10 }
		switch {
		case strings.EqualFold(bootstrap.IPFamily, "ipv6"):
			return netip.Prefix{}, nil
		case slices.ContainsFunc(p.facts.Instance.VPCCIDRs, inTen):
			cidr = "172.20.0.0/16"
		default:
			cidr = "10.100.0.0/16"
		}
	}
	services, err := netip.ParsePrefix(cidr)
	if err != nil {
		return services, fmt.Errorf("reading spec.cluster.cidr: %w", err)
	}
	return services, nil
}

// Healthz returns where kubelet answers for its health.
func Healthz(user config.Kubelet) string {
	return net.JoinHostPort(
		cmp.Or(Declared(user, "healthzBindAddress", "--healthz-bind-address"), "127.0.0.1"),
		cmp.Or(Declared(user, "healthzPort", "--healthz-port"), "10248"))
}
