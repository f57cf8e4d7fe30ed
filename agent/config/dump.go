package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config/kubeletrules"
)

// Dump writes a loaded config as a NodeConfig and, if there is more to say, an
// AgentConfig, which Load reads back as c. It hides nothing: see Redacted.
func Dump(c Config) ([]byte, error) { return dump(c, "---\n", encodeYAML) }

// DumpJSON is Dump with a JSON object for each document.
func DumpJSON(c Config) ([]byte, error) { return dump(c, "", encodeJSON) }

// Document writes one YAML document with the spec as it stands.
func Document[Spec NodeSpec | AgentSpec](kind, apiVersion string, spec Spec) ([]byte, error) {
	return encodeYAML(document{apiVersion, kind, spec})
}

type document struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Spec       any    `json:"spec"`
}

func dump(c Config, separator string, encode func(document) ([]byte, error)) ([]byte, error) {
	c = c.Clone()
	flags := slices.Concat(c.Node.Kubelet.Flags, takeNodeFlags(&c.Agent.Node))
	for i, flag := range flags {
		flags[i] = kubeletrules.Quote(flag)
	}
	c.Node.Kubelet.Flags = flags
	out, err := encode(document{NodeAPIVersion, NodeKind, c.Node})
	if err != nil || reflect.ValueOf(c.Agent).IsZero() {
		return out, err
	}
	agent, err := encode(document{AgentAPIVersion, AgentKind, c.Agent})
	return append(append(out, separator...), agent...), err
}

// takeNodeFlags moves labels and taints back to kubelet's flags, so that the
// dump of a NodeConfig is one that nodeadm reads too. Placeholders stay behind.
func takeNodeFlags(node *Node) (flags []string) {
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		if value := node.Labels[key]; !strings.Contains(value, "<") {
			labels = append(labels, key+"="+value)
			delete(node.Labels, key)
		}
	}
	if len(labels) > 0 {
		flags = append(flags, "--"+kubeletrules.LabelsFlag+"="+strings.Join(labels, ","))
	}
	if len(node.Taints) > 0 {
		flags = append(flags, "--"+kubeletrules.TaintsFlag+"="+strings.Join(node.Taints, ","))
	}
	node.Taints = nil
	if len(node.Labels) == 0 {
		node.Labels = nil
	}
	return flags
}
