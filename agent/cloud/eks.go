package cloud

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/nodeward/nodeward/agent/config"
)

// Cluster returns what a node needs to join the cluster with this name. It
// fails while the cluster is still being made.
func (c *Client) Cluster(ctx context.Context, name string) (config.Cluster, error) {
	settings, err := c.api(ctx)
	if err != nil {
		return config.Cluster{}, err
	}
	reply, err := eks.NewFromConfig(settings).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
	if err == nil && reply.Cluster == nil {
		err = ErrEmpty
	}
	if err != nil {
		return config.Cluster{}, fmt.Errorf("describing the cluster %s (needs eks:DescribeCluster, or its endpoint and CA given): %w", name, err)
	}
	return Details(name, reply.Cluster)
}

// Details returns what a node needs of DescribeCluster's answer.
func Details(name string, found *types.Cluster) (config.Cluster, error) {
	if aws.ToString(found.Endpoint) == "" || found.CertificateAuthority == nil || aws.ToString(found.CertificateAuthority.Data) == "" {
		return config.Cluster{}, fmt.Errorf("the cluster %s is %s, and has no endpoint or CA yet", name, found.Status)
	}
	ca, err := base64.StdEncoding.DecodeString(*found.CertificateAuthority.Data)
	if err != nil {
		return config.Cluster{}, fmt.Errorf("decoding the CA of the cluster %s: %w", name, err)
	}
	cluster := config.Cluster{Name: name, APIServerEndpoint: *found.Endpoint, CertificateAuthority: ca}
	if network := found.KubernetesNetworkConfig; network != nil {
		cluster.CIDR = cmp.Or(aws.ToString(network.ServiceIpv6Cidr), aws.ToString(network.ServiceIpv4Cidr))
	}
	if found.OutpostConfig != nil {
		cluster.EnableOutpost, cluster.ID = true, aws.ToString(found.Id)
	}
	return cluster, nil
}
