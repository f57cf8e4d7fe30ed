package eksctl

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/shape"
)

// Is reports whether a document is meant as a ClusterConfig.
func Is(document *yaml.Node) bool {
	for pair := range slices.Chunk(document.Content, 2) {
		if key, value := pair[0].Value, pair[len(pair)-1].Value; key == "kind" && value == "ClusterConfig" ||
			key == "apiVersion" && strings.HasPrefix(value, "eksctl.io/") {
			return true
		}
	}
	return false
}

// Read reads a ClusterConfig from the file of this name. The error has a line
// for each fault.
func Read(name string, document *yaml.Node) (*Cluster, error) {
	r := shape.Reader{Start: shape.Place{Source: name, Line: 1}, Homes: func(string) []string { return nil }}
	listTaints(&r, document)
	c := &Cluster{source: r.Read(document, clusterShape())}
	if len(r.Problems) > 0 {
		return nil, report(r.Problems)
	}
	fill(c, c.source)
	if c.Metadata.Name == "" {
		r.Problems = append(r.Problems, shape.Problem{Place: c.source.Place, Field: "metadata.name", Message: "is missing"})
	}
	lines := map[string]int{}
	for _, list := range []string{"nodeGroups", "managedNodeGroups"} {
		for _, v := range c.source.Get(list).List() {
			g := Group{Managed: list == "managedNodeGroups", source: v}
			fill(&g, v)
			switch {
			case g.Name == "":
				r.Problems = append(r.Problems, g.problem("name", "is missing", ""))
			case lines[g.Name] != 0:
				r.Problems = append(r.Problems, g.problem("name", fmt.Sprintf("is also that of the group on line %d", lines[g.Name]), ""))
			case g.Family() == "":
				r.Problems = append(r.Problems, g.problem("amiFamily", "is not one of eksctl's", shape.DidYouMean(shape.Nearest(g.AMIFamily, families))))
			}
			lines[g.Name], c.Groups = v.Line, append(c.Groups, g)
		}
	}
	return c, report(r.Problems)
}

// fill cannot fail, since v has been read by the shape of into.
func fill[T Cluster | Group](into *T, v *shape.Value) {
	data, _ := json.Marshal(v.Plain())
	_ = json.Unmarshal(data, into)
}

// listTaints respells each `taints: {key: "value:effect"}` below n as a list.
func listTaints(r *shape.Reader, n *yaml.Node) {
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode || i%2 == 0 || n.Content[i-1].Value != "taints" || cmp.Or(child.Alias, child).Kind != yaml.MappingNode {
			listTaints(r, child)
			continue
		}
		taints := r.Read(child, &shape.Shape{Kind: shape.Map, Elem: &shape.Shape{Kind: shape.String}}).Map()
		n.Content[i] = &yaml.Node{Kind: yaml.SequenceNode, Line: child.Line}
		for _, key := range slices.Sorted(maps.Keys(taints)) {
			value, effect, hasValue := strings.Cut(taints[key].Text(), ":")
			if !hasValue {
				value, effect = "", value
			}
			item := &yaml.Node{Kind: yaml.MappingNode, Line: taints[key].Line}
			for _, text := range []string{"key", key, "value", value, "effect", effect} {
				item.Content = append(item.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: item.Line})
			}
			n.Content[i].Content = append(n.Content[i].Content, item)
		}
	}
}

// problem places a problem at one of the group's keys, or else at the group.
func (g Group) problem(key, message, suggestion string) shape.Problem {
	return shape.Problem{Place: cmp.Or(g.source.Get(key), g.source).Place, Field: g.field(key), Message: message, Suggestion: suggestion}
}

func (g Group) field(key string) string {
	if g.Managed {
		return "managedNodeGroups." + key
	}
	return "nodeGroups." + key
}

func report(problems []shape.Problem) error {
	var faults config.Faults
	for _, p := range problems {
		faults = append(faults, config.Fault{Source: p.Source, Line: p.Line, Field: p.Field, Message: p.Message, Suggestion: p.Suggestion})
	}
	slices.SortStableFunc(faults, func(a, b config.Fault) int { return cmp.Compare(a.Line, b.Line) })
	return slices.Compact(faults).Err()
}
