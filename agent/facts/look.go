package facts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"sync"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts/instancetype"
)

// Look returns the lookups that cfg calls for. It takes them from have where it
// can, and asks for the rest side by side. With an error it still returns all
// that it got, to be passed as have next time.
func Look(ctx context.Context, client *cloud.Client, root string, cfg config.Config, instance Instance, have Lookups) (Lookups, error) {
	got := Lookups{PrivateDNSName: have.PrivateDNSName}
	var (
		wg                                        sync.WaitGroup
		nameErr, limitsErr, clusterErr, secretErr error
	)
	if got.PrivateDNSName == "" && !cfg.Node.FeatureGates[config.InstanceIDNodeName] {
		wg.Go(func() { got.PrivateDNSName, nameErr = client.PrivateDNSName(ctx, instance.ID) })
	}
	if _, known := instancetype.Lookup(instance.Type); !known {
		wg.Go(func() { limitsErr = got.lookUpLimits(ctx, client, instance.Type, have) })
	}
	wg.Go(func() { clusterErr = got.lookUpCluster(ctx, client, cfg, have) })
	secretErr = got.lookUpSecrets(ctx, client, machine(root), cfg, have.Secrets)
	wg.Wait()
	return got, errors.Join(nameErr, limitsErr, clusterErr, secretErr)
}

func (l *Lookups) lookUpLimits(ctx context.Context, client *cloud.Client, instanceType string, have Lookups) error {
	limits := have.Limits
	if limits == nil || have.LimitsOf != instanceType {
		enis, ipv4PerENI, err := client.Limits(ctx, instanceType)
		if err != nil && !errors.Is(err, cloud.ErrNoLimits) {
			return err
		}
		limits = &Limits{ENIs: enis, IPv4PerENI: ipv4PerENI}
	}
	l.Limits, l.LimitsOf = limits, instanceType
	return nil
}

// describesCluster reports whether cfg leaves the cluster's details to EKS.
func describesCluster(cfg config.Config) bool {
	cluster := cfg.Node.Cluster
	return cfg.Agent.Bootstrap != nil && (cluster.APIServerEndpoint == "" || len(cluster.CertificateAuthority) == 0)
}

func (l *Lookups) lookUpCluster(ctx context.Context, client *cloud.Client, cfg config.Config, have Lookups) error {
	cluster := cfg.Node.Cluster
	if describesCluster(cfg) {
		described := have.Cluster
		if described == nil || described.Name != cluster.Name {
			found, err := client.Cluster(ctx, cluster.Name)
			if err != nil {
				return err
			}
			described = &found
		}
		l.Cluster = described
		cluster.APIServerEndpoint = cmp.Or(cluster.APIServerEndpoint, described.APIServerEndpoint)
		cluster.EnableOutpost = cluster.EnableOutpost || described.EnableOutpost
	}
	if !cluster.EnableOutpost {
		return nil
	}
	endpoint, err := url.Parse(cluster.APIServerEndpoint)
	if err != nil {
		return fmt.Errorf("reading the cluster's endpoint: %w", err)
	}
	addrs := have.APIServerAddrs
	if len(addrs) == 0 || have.APIServerHost != endpoint.Hostname() {
		if addrs, err = net.DefaultResolver.LookupNetIP(ctx, "ip", endpoint.Hostname()); err != nil {
			return fmt.Errorf("finding the Outpost's control plane: %w", err)
		}
		for i, addr := range addrs {
			addrs[i] = addr.Unmap()
		}
		slices.SortFunc(addrs, netip.Addr.Compare)
	}
	l.APIServerAddrs, l.APIServerHost = addrs, endpoint.Hostname()
	return nil
}
