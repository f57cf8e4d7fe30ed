package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/eksctl"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/input"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/payload"
)

// gather returns what a node of the group is to get. It asks EKS only for
// cluster details that the files lack.
func (c *userdataCmd) gather(ctx context.Context, files *input.Files, group eksctl.Group, aws connect) (p payload.Payload, err error) {
	if p.Config, err = files.Config(group, files.Version()); err != nil {
		return p, err
	}
	details := p.Config.Node.Cluster
	complete := details.Name != "" && details.APIServerEndpoint != "" && details.CertificateAuthority != nil && details.CIDR != "" &&
		(details.ID != "" || !details.EnableOutpost)
	if !complete && !c.Fragment {
		if details.Name == "" {
			return p, errors.New("the files name no cluster; set spec.cluster.name, or use --fragment if a provisioner will")
		}
		details, version, err := describe(ctx, aws, details)
		if err != nil {
			return p, fmt.Errorf("describing the cluster %s: %w\nto work offline, give its apiServerEndpoint, certificateAuthority and cidr in a NodeConfig, with another -f", details.Name, err)
		}
		if p.Config, err = files.Config(group, cmp.Or(files.Version(), version)); err != nil {
			return p, err
		}
		p.Config.Node.Cluster = details
	}
	p.Scripts = files.Scripts(group, p.Config.Node.Cluster)
	return p, nil
}

// describe fills in what is missing from given.
func describe(ctx context.Context, aws connect, given config.Cluster) (_ config.Cluster, version config.Version, err error) {
	a, err := aws()
	if err != nil {
		return given, version, err
	}
	cluster, err := a.Cluster(ctx, given.Name)
	if err != nil {
		return given, version, err
	}
	found, err := cloud.Details(given.Name, cluster)
	if err != nil {
		return given, version, err
	}
	found.APIServerEndpoint, found.CIDR, found.ID = cmp.Or(given.APIServerEndpoint, found.APIServerEndpoint), cmp.Or(given.CIDR, found.CIDR), cmp.Or(given.ID, found.ID)
	found.EnableOutpost = found.EnableOutpost || given.EnableOutpost
	if given.CertificateAuthority != nil {
		found.CertificateAuthority = given.CertificateAuthority
	}
	if cluster.Version != nil {
		version, _ = config.ParseVersion(*cluster.Version)
	}
	text, _ := config.Dump(config.Config{Node: config.NodeSpec{Cluster: found}}) // It holds only text.
	checked := config.Load([]config.Layer{{Name: "EKS's answer", Data: text}}, config.Options{})
	return checked.Config.Node.Cluster, version, checked.Faults.Err()
}
