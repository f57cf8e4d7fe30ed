package config

import (
	"bytes"
	"fmt"
	"strings"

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
			l.result.ScriptConfigures = l.result.ScriptConfigures || !part.Mislabelled && configures(part.Body)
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

// configures reports whether a script names, outside comments, a way to give config.
func configures(script []byte) bool {
	for line := range strings.Lines(string(script)) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") &&
			(strings.Contains(line, "bootstrap.sh") || strings.Contains(line, "nodeadm") || strings.Contains(line, "nodeward")) {
			return true
		}
	}
	return false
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
		switch {
		case spec != nil && spec.Fields == nil:
			l.cannotRead(spec.Place, "spec", "is not a mapping, so nothing in it is read", "")
		case k.name == NodeKind:
			l.node = shape.Merge(k.spec, l.node, spec)
		default:
			l.dropNestedSources(spec)
			l.agent = shape.Merge(k.spec, l.agent, spec)
		}
	}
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
