package plan

import (
	"cmp"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
)

// Cluster returns the cluster that the node joins: what config says, and, for
// bootstrap.sh, DescribeCluster's answer for what config leaves open.
func Cluster(cfg config.Config, f facts.Facts) config.Cluster {
	cluster, described := cfg.Node.Cluster, f.Lookups.Cluster
	if cfg.Agent.Bootstrap == nil || described == nil {
		return cluster
	}
	if len(cluster.CertificateAuthority) == 0 {
		cluster.CertificateAuthority = described.CertificateAuthority
	}
	cluster.APIServerEndpoint = cmp.Or(cluster.APIServerEndpoint, described.APIServerEndpoint)
	cluster.CIDR = cmp.Or(cluster.CIDR, described.CIDR)
	cluster.ID = cmp.Or(described.ID, cluster.ID)
	cluster.EnableOutpost = cluster.EnableOutpost || described.EnableOutpost
	return cluster
}
