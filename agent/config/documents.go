package config

import (
	"bytes"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodeward/nodeward/agent/config/shape"
	"github.com/nodeward/nodeward/agent/userdata"
)

// readLayer merges a layer's documents, and returns its parts.
func (l *loader) readLayer(layer Layer) []userdata.Part {
	parts, err := userdata.Decode(layer.Data)
	if err != nil {
		l.cannotRead(shape.Place{Source: layer.Name}, "", err.Error(), "")
	}
	for _, part := range parts {
		at := shape.Place{Source: layer.Name, Part: part.Number, Line: part.Line}
		if part.CloudInit {
			l.result.Scripts = true
			for _, name := range []string{"bootstrap.sh", "nodeadm", "nodeward"} {
				l.result.ScriptConfigures = l.result.ScriptConfigures || !part.Mislabelled && bytes.Contains(part.Body, []byte(name))
			}
		}
		switch {
		case part.Documents:
			l.readPart(part.Body, at)
		case part.Mislabelled:
			l.mislabelled(part, at)
		}
	}
	return parts
}

func (l *loader) cannotRead(at shape.Place, field, message, suggestion string) {
	l.unreadable = true
	l.refuse(at, field, message, suggestion)
}

func (l *loader) mislabelled(part userdata.Part, at shape.Place) {
	holds, wants := "a "+NodeKind, userdata.NodeConfigType
	if !bytes.Contains(part.Body, []byte(NodeKind)) {
		holds, wants = "an "+AgentKind, userdata.AgentConfigType
	}
	l.add(shape.Problem{
		Place:      at,
		Message:    fmt.Sprintf("holds %s, but is not read because its Content-Type is %q", holds, part.Type),
		Suggestion: shape.DidYouMean(wants),
		Lost:       string(part.Body),
	}, false)
}

func (l *loader) readPart(text []byte, start shape.Place) {
	documents, problem := shape.Parse(text)
	if problem != nil {
		start.Line += problem.Line - 1
		l.cannotRead(start, "", problem.Message, problem.Suggestion)
	}
	for _, document := range documents {
		l.documents++
		start.Document = l.documents
		k := l.identify(document, start)
		if k == nil {
			continue
		}
		reader := shape.Reader{Start: start, Release: l.opts.Kubelet.Minor, Homes: k.homesOf}
		spec := reader.Read(document, k.document).Get("spec")
		for _, p := range reader.Problems {
			l.add(p, false)
		}
		l.result.Documents = true
		if spec != nil && spec.Fields == nil {
			l.cannotRead(spec.Place, "spec", "is not a mapping, so nothing in it is read", "")
		} else if k.name == NodeKind {
			l.node = shape.Merge(k.spec, l.node, spec)
		} else {
			l.dropNestedSources(spec)
			l.agent = shape.Merge(k.spec, l.agent, spec)
		}
	}
}

// identify returns a document's kind, or else says what the document is.
func (l *loader) identify(document *yaml.Node, at shape.Place) *kind {
	at.Line += document.Line - 1
	node, agent := kinds()
	name, apiVersion := member(document, "kind").Value, member(document, "apiVersion").Value
	k := map[string]*kind{NodeKind: node, AgentKind: agent}[name]
	switch {
	case document.Kind != yaml.MappingNode && shape.HasTemplate(document.Value):
		l.cannotRead(at, "", shape.Unexpanded, shape.RenderTemplate+`, or start a script with "#!"`)
	case document.Kind != yaml.MappingNode:
		l.cannotRead(at, "", "is not a NodeConfig, an AgentConfig, MIME or a script", `start a script with "#!"`)
	case strings.HasPrefix(apiVersion, "eksctl.io/"):
		l.cannotRead(at, "", "is an eksctl cluster file", "make user data of it with nodeward-launch userdata")
	case name == "":
		l.cannotRead(at, "kind", "is missing", "start with \"apiVersion: "+NodeAPIVersion+"\" and \"kind: NodeConfig\", or with \"#cloud-config\"")
	case k == nil:
		l.cannotRead(at, "kind", "must be NodeConfig or AgentConfig", shape.DidYouMean(shape.Nearest(name, []string{NodeKind, AgentKind})))
	case apiVersion != k.apiVersion:
		l.cannotRead(at, "apiVersion", fmt.Sprintf("must be %s for the kind %s", k.apiVersion, k.name), "")
	case member(member(document, "spec"), "hybrid").Kind != 0:
		l.cannotRead(at, "spec.hybrid", "is for EKS hybrid nodes, and nodeward runs on EC2 only", "use the hybrid nodes' nodeadm")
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

// dropNestedSources keeps the list of what a node fetches out of the hands of
// what it fetches.
func (l *loader) dropNestedSources(spec *shape.Value) {
	if v := spec.Get("sources"); v != nil && isFetched(v.Source) {
		l.setAside(v.Place, "spec.sources", "is not followed in a source that was itself fetched", "list it in user data or a drop-in")
		delete(spec.Fields, "sources")
	}
}

func isFetched(uri string) bool {
	return strings.HasPrefix(uri, "s3://") || strings.HasPrefix(uri, "ssm://")
}
