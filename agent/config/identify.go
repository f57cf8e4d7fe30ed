package config

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodeward/nodeward/agent/config/shape"
)

// identify returns a document's kind, or else says what the document is.
func (l *loader) identify(document *yaml.Node, at shape.Place) *kind {
	lineOf := func(key string) shape.Place {
		place := at
		place.Line += cmp.Or(member(document, key).Line, document.Line) - 1
		return place
	}
	node, agent := kinds()
	name, apiVersion := member(document, "kind").Value, member(document, "apiVersion").Value
	k := map[string]*kind{NodeKind: node, AgentKind: agent}[name]
	switch {
	case document.Kind != yaml.MappingNode && shape.HasTemplate(document.Value):
		l.cannotRead(lineOf(""), "", shape.Unexpanded, shape.RenderTemplate+`, or start a script with "#!"`)
	case document.Kind != yaml.MappingNode:
		l.cannotRead(lineOf(""), "", "is not a NodeConfig, an AgentConfig, MIME or a script", `start a script with "#!"`)
	case strings.HasPrefix(apiVersion, "eksctl.io/"):
		l.cannotRead(lineOf(""), "", "is an eksctl cluster file", "make user data of it with nodeward-launch userdata")
	case name == "":
		l.cannotRead(lineOf("kind"), "kind", "is missing", "start with \"apiVersion: "+NodeAPIVersion+"\" and \"kind: NodeConfig\", or with \"#cloud-config\"")
	case k == nil:
		l.cannotRead(lineOf("kind"), "kind", "must be NodeConfig or AgentConfig", shape.DidYouMean(shape.Nearest(name, []string{NodeKind, AgentKind})))
	case apiVersion != k.apiVersion:
		l.cannotRead(lineOf("apiVersion"), "apiVersion", fmt.Sprintf("must be %s for the kind %s", k.apiVersion, k.name), "")
	case member(member(document, "spec"), "hybrid").Kind != 0:
		l.cannotRead(lineOf("spec"), "spec.hybrid", "is for EKS hybrid nodes, and nodeward runs on EC2 only", "use the hybrid nodes' nodeadm")
	default:
		return k
	}
	return nil
}

// member returns the last value of a mapping's key, or an empty node.
func member(mapping *yaml.Node, key string) *yaml.Node {
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}
