package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodeward/nodeward/agent/config/kubeletrules"
)

// Dump writes a loaded config as a NodeConfig and, if there is more to say, an
// AgentConfig, which Load reads back as c. It hides nothing: see Redacted.
func Dump(c Config) ([]byte, error) {
	c = c.Clone()
	for i, flag := range c.Node.Kubelet.Flags {
		c.Node.Kubelet.Flags[i] = kubeletrules.Quote(flag)
	}
	out, err := Document(NodeKind, NodeAPIVersion, c.Node)
	if err != nil || reflect.ValueOf(c.Agent).IsZero() {
		return out, err
	}
	agent, err := Document(AgentKind, AgentAPIVersion, c.Agent)
	return append(append(out, "---\n"...), agent...), err
}

// Document writes one YAML document with the spec as it stands.
func Document[Spec NodeSpec | AgentSpec](kind, apiVersion string, spec Spec) ([]byte, error) {
	data, err := json.Marshal(struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Spec       Spec   `json:"spec"`
	}{apiVersion, kind, spec})
	if err != nil {
		return nil, fmt.Errorf("writing the %s: %w", kind, err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(toYAML(decoder)); err != nil {
		return nil, fmt.Errorf("writing the %s: %w", kind, err)
	}
	err = encoder.Close()
	return out.Bytes(), err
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
