package shape

import "slices"

// Place is where something was written.
type Place struct {
	Source     string
	Part, Line int
	// Document counts documents across all sources, in the order of merging.
	Document int
}

// Problem is something wrong with a document.
type Problem struct {
	Place
	Field, Message, Suggestion string
	// Lost is the YAML that was left out because of the problem.
	Lost string
}

// Value is a mapping, a list or a scalar that fits its shape. With nothing set
// it is null. Its getters accept a nil Value.
type Value struct {
	Place
	Fields map[string]*Value
	Items  []*Value
	Scalar any
	// wrong marks a value that does not fit. It stays in the tree until Prune,
	// so that a later document can put it right.
	wrong *Problem
}

// Get follows a path of keys, and returns nil if it leads nowhere.
func (v *Value) Get(path ...string) *Value {
	for _, key := range path {
		if v == nil {
			return nil
		}
		v = v.Fields[key]
	}
	return v
}

// List returns v's items.
func (v *Value) List() []*Value {
	if v == nil {
		return nil
	}
	return v.Items
}

// Map returns v's fields.
func (v *Value) Map() map[string]*Value {
	if v == nil {
		return nil
	}
	return v.Fields
}

// Text returns a string's value, else "".
func (v *Value) Text() string {
	if v == nil {
		return ""
	}
	text, _ := v.Scalar.(string)
	return text
}

// Merge lays src over dst, and returns the result. Mappings merge by key, and
// all else is replaced unless its shape appends. It changes dst, never src.
func Merge(s *Shape, dst, src *Value) *Value {
	switch {
	case src == nil:
		return dst
	case dst == nil || s == nil || s.Kind == Union || dst.wrong != nil || src.wrong != nil:
		return src.Clone()
	case s.Appends:
		dst.Place, dst.Scalar, dst.Items = src.Place, src.Scalar, append(dst.Items, src.Clone().Items...)
		return dst
	case dst.Fields == nil || src.Fields == nil:
		return src.Clone()
	}
	dst.Place = src.Place
	for key, member := range src.Fields {
		child := s.child(key)
		if child == nil {
			child = &Shape{Kind: Any}
		}
		dst.Fields[key] = Merge(child, dst.Fields[key], member)
	}
	return dst
}

// Clone returns a deep copy.
func (v *Value) Clone() *Value {
	if v == nil {
		return nil
	}
	c := *v
	if v.Fields != nil {
		c.Fields = make(map[string]*Value, len(v.Fields))
		for key, member := range v.Fields {
			c.Fields[key] = member.Clone()
		}
	}
	c.Items = slices.Clone(v.Items)
	for i, item := range c.Items {
		c.Items[i] = item.Clone()
	}
	return &c
}

// Prune removes the values below v that do not fit, and returns their problems.
func (v *Value) Prune() (problems []Problem) {
	if v == nil {
		return nil
	}
	remove := func(member *Value) bool {
		if member.wrong != nil {
			problems = append(problems, *member.wrong)
		}
		problems = append(problems, member.Prune()...)
		return member.wrong != nil
	}
	for key, member := range v.Fields {
		if remove(member) {
			delete(v.Fields, key)
		}
	}
	v.Items = slices.DeleteFunc(v.Items, remove)
	return problems
}

// Plain returns v as the maps, slices and scalars that encoding/json takes.
func (v *Value) Plain() any {
	switch {
	case v == nil:
		return nil
	case v.Fields != nil:
		fields := make(map[string]any, len(v.Fields))
		for key, member := range v.Fields {
			fields[key] = member.Plain()
		}
		return fields
	case v.Items != nil && v.Scalar == nil:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.Plain()
		}
		return items
	default:
		return v.Scalar
	}
}

// Renumber makes v and all below it count as part of another document.
func (v *Value) Renumber(document int) {
	if v == nil {
		return
	}
	v.Document = document
	for _, member := range v.Fields {
		member.Renumber(document)
	}
	for _, item := range v.Items {
		item.Renumber(document)
	}
}
