package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"net/netip"
	"net/url"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
)

// kubeconfig plans how kubelet finds, trusts and signs in to the API server.
func (p *planner) kubeconfig() error {
	cluster := p.cfg.Node.Cluster
	path, args := KubeconfigPath, []string{"--cluster-name", cluster.Name, "--await-kubelet"}
	p.flags["--kubeconfig"] = KubeconfigPath
	if cluster.EnableOutpost {
		// An Outpost must work while cut off from its region. So kubelet uses AWS's
		// identity only to get a certificate, and then writes its own kubeconfig.
		if cluster.ID == "" {
			return errors.New("a local cluster on an Outpost needs spec.cluster.id, or bootstrap.sh's --cluster-id")
		}
		path, args = BootstrapKubeconfigPath, []string{"--cluster-name", cluster.ID}
		p.flags["--bootstrap-kubeconfig"] = path
	}
	named := func(name, kind string, body config.Tree) []config.Tree {
		return []config.Tree{{"name": name, kind: body}}
	}
	content, err := yaml.Marshal(config.Tree{
		"apiVersion":      "v1",
		"kind":            "Config",
		"current-context": "kubelet",
		"clusters":        named("kubernetes", "cluster", config.Tree{"certificate-authority": CAPath, "server": cluster.APIServerEndpoint}),
		"contexts":        named("kubelet", "context", config.Tree{"cluster": "kubernetes", "user": "kubelet"}),
		"users": named("kubelet", "user", config.Tree{"exec": config.Tree{
			"apiVersion": "client.authentication.k8s.io/v1beta1",
			"command":    cmp.Or(p.facts.Host.Agent, facts.Agent),
			"args":       append([]string{"token", "--region", p.facts.Instance.Region}, args...),
		}}),
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	p.write(path, content, format.JSON)
	p.write(CAPath, cluster.CertificateAuthority, format.Text)
	return p.controlPlaneHosts()
}

// controlPlaneHosts keeps an Outpost's API server reachable without the
// region's DNS. Each instance starts the list elsewhere, to spread the load.
func (p *planner) controlPlaneHosts() error {
	if !p.cfg.Node.Cluster.EnableOutpost {
		return nil
	}
	endpoint, err := url.Parse(p.cfg.Node.Cluster.APIServerEndpoint)
	if err != nil {
		return fmt.Errorf("reading spec.cluster.apiServerEndpoint: %w", err)
	}
	if _, err := netip.ParseAddr(endpoint.Hostname()); err == nil {
		return nil
	}
	addrs := slices.SortedFunc(slices.Values(p.facts.Lookups.APIServerAddrs), netip.Addr.Compare)
	if len(addrs) == 0 {
		p.wait("the addresses of " + endpoint.Hostname())
		return nil
	}
	first := int(crc32.ChecksumIEEE([]byte(p.facts.Instance.ID))>>1) % len(addrs)
	p.plan.Resources = append(p.plan.Resources, resource.HostName{
		Order: resource.Order{Blocks: []resource.ID{resource.UnitID(resource.Kubelet)}},
		Name:  endpoint.Hostname(),
		Addrs: slices.Concat(addrs[first:], addrs[:first]),
	})
	return nil
}
