package fakecloud

import (
	"cmp"
	"net/http"
	"path"
	"strings"
)

// Cluster is an EKS cluster.
type Cluster struct {
	Endpoint string
	// CA is PEM.
	CA []byte
	// CIDR is the services', of either family.
	CIDR    string
	Version string
	// Status is ACTIVE when empty.
	Status string
	// OutpostID, when set, is the ID of a local cluster on an Outpost.
	OutpostID string
	// AuthenticationMode is API when empty.
	AuthenticationMode string
	// AccessEntries maps a role's ARN to its entry's type.
	AccessEntries map[string]string
}

func routeEKS(k *call) (string, handler) {
	if k.Method == http.MethodGet && path.Dir(k.URL.Path) == "/clusters" {
		return "DescribeCluster", (*Cloud).describeCluster
	}
	return k.URL.Path, nil
}

func (c *Cloud) describeCluster(k *call) {
	name := path.Base(k.URL.Path)
	cluster := c.Clusters[name]
	if cluster == nil {
		k.fail(http.StatusNotFound, "ResourceNotFoundException", "No cluster found for name: "+name+".")
		return
	}
	network := object{"ipFamily": "ipv4", "serviceIpv4Cidr": cluster.CIDR}
	if strings.Contains(cluster.CIDR, ":") {
		network = object{"ipFamily": "ipv6", "serviceIpv6Cidr": cluster.CIDR}
	}
	reply := object{
		"name": name, "status": cmp.Or(cluster.Status, "ACTIVE"), "version": cluster.Version, "endpoint": cluster.Endpoint,
		"certificateAuthority": object{"data": cluster.CA}, "kubernetesNetworkConfig": network,
		"accessConfig": object{"authenticationMode": cmp.Or(cluster.AuthenticationMode, "API")},
	}
	if cluster.OutpostID != "" {
		reply["id"] = cluster.OutpostID
		reply["outpostConfig"] = object{"outpostArns": []string{"arn:aws:outposts:us-west-2:" + Account + ":outpost/op-1"}}
	}
	k.json(object{"cluster": reply})
}
