package config

import (
	"slices"

	"github.com/nodeward/nodeward/agent/config/kubeletrules"
	"github.com/nodeward/nodeward/agent/config/shape"
)

// Options say what the config is checked for.
type Options struct {
	// Kubelet decides which fields and flags exist. Unknown, it admits those of
	// any supported release.
	Kubelet Version
	// Fragment excuses what a provisioner will add: the cluster's details.
	Fragment bool
	// Profile names the profile to lay over all else, if any.
	Profile string
}

// Result is what a list of layers comes to.
type Result struct {
	// Config is filled as far as possible, but is fit to boot only if no fault is fatal.
	Config Config
	Faults Faults
	// Documents is set if any NodeConfig or AgentConfig was found.
	Documents bool
	// Scripts is set if a layer holds anything that cloud-init may act on.
	Scripts bool
	// ScriptConfigures is set if such a script seems to supply config: it names
	// bootstrap.sh, nodeadm or nodeward.
	ScriptConfigures bool
}

// Load decodes, merges and validates layers, of which later ones win.
//
// User data cannot be edited on a running instance. So where only the first
// layer has fatal faults, and the others make a whole config without it, it is
// set aside, unless that would leave the node without taints that it asks for.
func Load(layers []Layer, opts Options) Result {
	all, firstHasTaints := load(layers, opts)
	fatal := all.Faults.Fatal()
	if len(layers) < 2 || len(fatal) == 0 || opts.Fragment ||
		slices.ContainsFunc(fatal, func(f Fault) bool { return f.Source != layers[0].Name }) {
		return all
	}
	rest, _ := load(layers[1:], opts)
	if len(rest.Faults.Fatal()) > 0 || firstHasTaints && len(rest.Config.Agent.Node.Taints) == 0 ||
		!slices.Equal(rest.Config.Agent.Sources, all.Config.Agent.Sources) {
		return all
	}
	for i := range fatal {
		fatal[i].Fatal, fatal[i].Incomplete = false, false
	}
	replaced := Fault{Source: layers[0].Name, Message: "is set aside whole, since later sources make a complete config"}
	all.Config, all.Faults = rest.Config, slices.Concat(fatal, Faults{replaced}, rest.Faults)
	return all
}

// loader merges documents, then checks what they come to.
type loader struct {
	report
	opts   Options
	result Result
	// node and agent are the merged specs.
	node, agent *shape.Value
	documents   int
	// unreadable is set when a source may hold more than could be read of it.
	unreadable bool
}

func load(layers []Layer, opts Options) (_ Result, firstHasTaints bool) {
	l := loader{opts: opts}
	for i, layer := range layers {
		for _, part := range l.readLayer(layer) {
			firstHasTaints = firstHasTaints || i == 0 && len(layers) > 1 && kubeletrules.MentionsTaint(string(part.Body))
		}
	}
	l.applyProfiles()
	c := l.check(l.node, l.agent)
	l.checkComplete(c, layers)
	l.result.Config, l.result.Faults = c.Clone(), l.sorted(layers)
	return l.result, firstHasTaints
}

// check turns merged specs into a Config, less what it sets aside.
func (l *loader) check(node, agent *shape.Value) Config {
	for _, p := range slices.Concat(node.Prune(), agent.Prune()) {
		l.add(p, true)
	}
	l.refuseHidden(node, "spec")
	l.refuseHidden(agent, "spec")
	l.readCA(node.Get("cluster"))
	c, err := convert[Config](Tree{"node": node.Plain(), "agent": agent.Plain()})
	if err != nil {
		l.refuse(shape.Place{}, "spec", "cannot be read: "+err.Error(), "")
		return Config{}
	}
	finishExpression := l.checkExpression(&c.Node.Kubelet, node.Get("kubelet"))
	l.checkCluster(&c.Node.Cluster, node.Get("cluster"))
	l.checkInstance(&c.Node.Instance, node.Get("instance"))
	l.checkContainerd(&c.Node.Containerd, node.Get("containerd"))
	l.checkKubelet(&c, node.Get("kubelet"), agent.Get("node"))
	l.checkAgent(&c.Agent, agent)
	l.checkHost(&c.Agent.Host, agent.Get("host"))
	finishExpression()
	return c
}
