package shape

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Reader reads one document.
type Reader struct {
	// Start is the place of the first line of the parsed text.
	Start Place
	// Release is the release of the program that owns a value, or 0 if unknown.
	Release int
	// Homes returns where else a field of this name is known.
	Homes func(name string) []string
	// Problems gathers what is wrong. Those that Prune also returns are fatal.
	Problems []Problem
}

// scope is what a value takes from those around it.
type scope struct {
	field       string
	owner       string
	dispensable bool
}

// Read returns what fits s of the document.
func (r *Reader) Read(document *yaml.Node, s *Shape) *Value {
	return r.read(document, r.place(document), s, scope{})
}

func (r *Reader) place(n *yaml.Node) Place {
	p := r.Start
	p.Line += n.Line - 1
	return p
}

// read returns nil for a value that says nothing, and so overrides nothing.
func (r *Reader) read(n *yaml.Node, at Place, s *Shape, in scope) *Value {
	n = resolve(n)
	if isNull(n) {
		if in.owner == "" {
			return nil
		}
		return &Value{Place: at}
	}
	in.dispensable = in.dispensable || s.Dispensable
	if s.Owner != "" {
		in.owner = s.Owner
	}
	switch {
	case n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!"):
		return r.wrong(at, in, "has a YAML tag, which is a function that was not evaluated", RenderTemplate+`, or quote a value that starts with "!"`)
	case n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode:
		return r.wrong(at, in, Unexpanded, RenderTemplate)
	case n.Kind == yaml.MappingNode && s.Kind == Union:
		v := r.mapping(n, at, s, in)
		if len(v.Fields) != 1 {
			return r.wrong(at, in, "wants a string, or exactly one of "+strings.Join(slices.Sorted(maps.Keys(s.Fields)), ", "), "")
		}
		return v
	case n.Kind == yaml.MappingNode && (s.Kind == Struct || s.Kind == Map || s.Kind == Any):
		return r.mapping(n, at, s, in)
	case n.Kind == yaml.SequenceNode && (s.Kind == List || s.Kind == Any):
		return r.list(n, at, s, in)
	}
	scalar, ok := readScalar(n, s)
	if !ok {
		message, suggestion := mismatch(n, s)
		return r.wrong(at, in, message, suggestion)
	}
	v := &Value{Place: at, Scalar: scalar}
	if s.Appends {
		fragment := *v
		fragment.Place = r.place(n)
		if n.Style&yaml.LiteralStyle != 0 {
			fragment.Line++ // The text starts below the "|".
		}
		v.Items = []*Value{&fragment}
	}
	return v
}

func (r *Reader) wrong(at Place, in scope, message, suggestion string) *Value {
	p := Problem{Place: at, Field: in.field, Message: message, Suggestion: suggestion}
	r.Problems = append(r.Problems, p)
	if in.dispensable {
		return nil
	}
	return &Value{Place: at, wrong: &p}
}

func (r *Reader) list(n *yaml.Node, at Place, s *Shape, in scope) *Value {
	v := &Value{Place: at, Items: make([]*Value, 0, len(n.Content))}
	if s.Kind == List {
		s = s.Elem
	}
	for _, item := range n.Content {
		if item := r.read(item, r.place(item), s, in); item != nil {
			v.Items = append(v.Items, item)
		}
	}
	return v
}

func (r *Reader) mapping(n *yaml.Node, at Place, s *Shape, in scope) *Value {
	v := &Value{Place: at, Fields: map[string]*Value{}}
	for _, m := range r.members(n, in.field) {
		key, at, inner := m.key.Value, r.place(m.key), in
		inner.field = join(in.field, Clip(key))
		child := s.child(key)
		switch {
		case child == nil:
			child = r.unknown(m, s, inner)
			if child == nil {
				continue
			}
		case r.Release != 0 && child.Since > r.Release:
			r.Problems = append(r.Problems, Problem{
				Place: at, Field: inner.field,
				Message:    fmt.Sprintf("is unknown to %s 1.%d", in.owner, r.Release),
				Suggestion: fmt.Sprintf("remove it, or use 1.%d or later", child.Since),
			})
		}
		member := r.read(m.value, at, child, inner)
		if member == nil && s.Kind == Map && child.Kind == String && isNull(resolve(m.value)) {
			member = &Value{Place: at, Scalar: ""}
		}
		// As in nodeadm, an empty field leaves an earlier document's value alone.
		if member != nil && (in.owner != "" || s.Kind == Map || !isEmpty(member, child)) {
			v.Fields[key] = member
		}
	}
	return v
}

func isEmpty(v *Value, s *Shape) bool {
	return v.wrong == nil && (s.Kind == String && v.Scalar == "" || s.Kind == List && len(v.Items) == 0)
}
