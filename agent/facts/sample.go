package facts

import (
	"net/netip"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts/instancetype"
)

// Sample returns the facts of an imaginary instance of a real type, from which
// to plan with no AWS at hand. Its memory is zero, for unknown.
func Sample(instanceType string, kubelet, containerd config.Version) Facts {
	return Facts{
		Instance: Instance{
			ID: "i-1234567890abcdef0", Type: instanceType, Region: "us-west-2", Zone: "us-west-2a",
			Domain: "amazonaws.com", Lifecycle: "on-demand", MAC: "02:00:00:00:00:01",
			IPv4: netip.MustParseAddr("10.0.0.10"), IPv6: netip.MustParseAddr("2001:db8::10"),
			VPCCIDRs: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/16")},
		},
		Host: Host{
			Kubelet: kubelet, Containerd: containerd,
			CPUs: instancetype.VCPUs(instanceType), Cgroups: "v2", PauseArchive: true,
		},
		Lookups: SampleLookups(config.Config{}),
	}
}

// SampleLookups returns a stand-in for each lookup that cfg calls for.
func SampleLookups(cfg config.Config) Lookups {
	lookups := Lookups{PrivateDNSName: "ip-10-0-0-10.us-west-2.compute.internal", Limits: &Limits{}}
	if describesCluster(cfg) {
		lookups.Cluster = &config.Cluster{
			Name: cfg.Node.Cluster.Name, APIServerEndpoint: "https://cluster.example.com",
			CertificateAuthority: []byte("<the cluster's CA>\n"), CIDR: "172.20.0.0/16",
		}
	}
	if cfg.Node.Cluster.EnableOutpost {
		lookups.APIServerAddrs = []netip.Addr{netip.MustParseAddr("192.0.2.1")}
	}
	for _, secret := range config.Secrets(cfg) {
		if secret.Ref() != "" {
			put(&lookups.Secrets, secret.Ref(), "<secret>")
		}
	}
	return lookups
}
