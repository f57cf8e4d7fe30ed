package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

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
	flags := append(c.Node.Kubelet.Flags, takeNodeFlags(&c.Agent.Node)...)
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
	if node.Taints = nil; len(node.Labels) == 0 {
		node.Labels = nil
	}
	return flags
}

func encodeJSON(d document) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(d); err != nil {
		return nil, fmt.Errorf("writing the %s: %w", d.Kind, err)
	}
	return out.Bytes(), nil
}

func encodeYAML(d document) ([]byte, error) {
	data, err := encodeJSON(d)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(toYAML(decoder)), encoder.Close()); err != nil {
		return nil, fmt.Errorf("writing the %s: %w", d.Kind, err)
	}
	return out.Bytes(), nil
}

// toYAML reads one value of valid JSON, and keeps the order of its keys.
func toYAML(decoder *json.Decoder) *yaml.Node {
	token, _ := decoder.Token()
	switch t := token.(type) {
	case json.Delim:
		n := &yaml.Node{Kind: yaml.MappingNode}
		if t == '[' {
			n.Kind = yaml.SequenceNode
		}
		for decoder.More() {
			n.Content = append(n.Content, toYAML(decoder))
		}
		_, _ = decoder.Token()
		return n
	case string:
		n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: t}
		// YAML 1.1 reads words such as "no" as booleans, and a block loses leading white space.
		if isBool := false; n.Decode(&isBool) == nil || t == "<<" || strings.TrimSpace(t[:min(len(t), 1)]) == "" || strings.ContainsAny(t, "\u0085\u2028\u2029\ufeff") {
			n.Style = yaml.DoubleQuotedStyle
		}
		return n
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(t)}
	}
}
