package eksctl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/kubeletrules"
	"github.com/nodeward/nodeward/agent/config/shape"
)

// Setting is one thing that the file asks of a node, as a document of its own,
// so that a fault in it can be reported where it was written.
type Setting struct {
	Document []byte
	Source   string
	Line     int
	Field    string
}

func nodeSetting(at *shape.Value, field string, spec config.NodeSpec) Setting {
	document, _ := config.Document(config.NodeKind, config.NodeAPIVersion, spec) // spec came from JSON.
	return Setting{document, at.Source, at.Line, field}
}

// Settings returns what the file knows of the cluster's details.
func (c *Cluster) Settings() []Setting {
	settings := []Setting{nodeSetting(c.source.Get("metadata", "name"), "metadata.name", config.NodeSpec{Cluster: config.Cluster{Name: c.Metadata.Name}})}
	if v := c.source.Get("kubernetesNetworkConfig", "serviceIPv4CIDR"); v != nil {
		settings = append(settings, nodeSetting(v, "kubernetesNetworkConfig.serviceIPv4CIDR", config.NodeSpec{Cluster: config.Cluster{CIDR: v.Text()}}))
	}
	return settings
}

// GroupSettings returns what a group asks of its nodes, or else what nodeward
// does not support. Later settings win.
func (c *Cluster) GroupSettings(g Group) (settings []Setting, err error) {
	if err := report(g.unsupported()); err != nil {
		return nil, err
	}
	agent := func(at *shape.Value, key string, spec config.AgentSpec) {
		document, _ := config.Document(config.AgentKind, config.AgentAPIVersion, spec) // It holds only text.
		settings = append(settings, Setting{document, at.Source, at.Line, g.field(key)})
	}
	kubelet := func(key string, value any, path ...string) {
		spec := config.NodeSpec{Kubelet: config.Kubelet{Config: config.Tree{key: value}}}
		settings = append(settings, nodeSetting(g.source.Get(path...), g.field(strings.Join(path, ".")), spec))
	}
	for _, key := range slices.Sorted(maps.Keys(g.Labels)) {
		agent(g.source.Get("labels", key), "labels", config.AgentSpec{Node: config.Node{Labels: map[string]string{key: g.Labels[key]}}})
	}
	own := c.ownLabels(g)
	if !g.Managed && g.Family() != AmazonLinux2023 {
		own["node-lifecycle"], own["alpha.eksctl.io/instance-id"] = "<lifecycle>", "<instance-id>"
	}
	agent(g.source.Get("name"), "name", config.AgentSpec{Node: config.Node{Labels: own}})
	for i, taint := range g.taints() {
		agent(g.source.Get("taints").Items[i], "taints", config.AgentSpec{Node: config.Node{Taints: []string{taint}}})
	}
	for _, key := range slices.Sorted(maps.Keys(g.KubeletConfig)) {
		kubelet(key, g.source.Get("kubeletExtraConfig", key).Plain(), "kubeletExtraConfig", key)
	}
	if g.MaxPods > 0 {
		kubelet("maxPods", g.MaxPods, "maxPodsPerNode")
	}
	if g.ClusterDNS != "" {
		kubelet("clusterDNS", strings.Fields(strings.ReplaceAll(g.ClusterDNS, ",", " ")), "clusterDNS")
	}
	agent(g.source, "efaEnabled", config.AgentSpec{Host: config.Host{EFA: g.EFA, SSMAgent: g.SSH.EnableSSM}})
	if v := g.source.Get("overrideBootstrapCommand"); g.overrideIsDocument() {
		settings = append(settings, Setting{[]byte(g.Override), v.Source, v.Line, g.field("overrideBootstrapCommand")})
	}
	return settings, nil
}

// ownLabels are those by which eksctl finds a group's nodes.
func (c *Cluster) ownLabels(g Group) map[string]string {
	return map[string]string{"alpha.eksctl.io/cluster-name": c.Metadata.Name, "alpha.eksctl.io/nodegroup-name": g.Name}
}

func (g Group) taints() (taints []string) {
	for _, t := range g.Taints {
		taints = append(taints, kubeletrules.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}.String())
	}
	return taints
}

func (g Group) unsupported() (problems []shape.Problem) {
	if !g.Supported() {
		problems = append(problems, g.problem("amiFamily", g.Family()+" is not supported", "nodeward runs on Amazon Linux and Ubuntu groups"))
	}
	if runtime := cmp.Or(g.ContainerRuntime, "containerd"); runtime != "containerd" && g.Supported() {
		problems = append(problems, g.problem("containerRuntime", fmt.Sprintf("%q is not supported", runtime), "remove it: nodeward runs containerd"))
	}
	if name := g.missingFromHelper(); name != "" {
		problems = append(problems, g.problem("overrideBootstrapCommand", "takes "+name+" from eksctl's helper script, which is not supported", "set it in the command"))
	}
	return problems
}
