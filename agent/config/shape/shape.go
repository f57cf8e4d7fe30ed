// Package shape reads YAML against a description of what it may hold. It goes
// on past a problem, so that all are found at once, and each value remembers
// where it was written, through any number of merges.
package shape

import (
	"reflect"
	"strings"
)

// Kind is a type of value. Its text is how messages name it.
type Kind string

// The kinds.
const (
	Any      Kind = "any value"
	Struct   Kind = "a mapping of fields"
	Map      Kind = "a mapping"
	List     Kind = "a list"
	String   Kind = "a string"
	Bool     Kind = "true or false"
	Int      Kind = "an integer"
	Float    Kind = "a number"
	Duration Kind = "a duration such as 90s or 5m"
	// Union is a string, or a mapping with exactly one of Fields.
	Union Kind = "a string or a reference"
)

// Shape describes the values allowed in one place.
type Shape struct {
	Kind Kind
	// Fields is set for Struct and Union, Elem for Map and List.
	Fields map[string]*Shape
	Elem   *Shape
	// Min and Max bound an Int.
	Min, Max int64
	// Enum, if set, lists a String's values.
	Enum []string
	// Appends makes a later List add to an earlier one. A String keeps its
	// earlier values as Items.
	Appends bool
	// Dispensable drops a wrong value, here or below, which is otherwise fatal.
	Dispensable bool
	// Owner is the program that reads this value, if it is not nodeward. Unknown
	// fields are then passed on, and null and empty values count.
	Owner string
	// Since is the first of Owner's releases to know the field.
	Since int
}

// Of describes a Go type by its json tags. A shape tag is "append",
// "dispensable" or a key of named; types in named, by name, are described there.
func Of(t reflect.Type, named map[string]*Shape) *Shape {
	if s, ok := named[t.Name()]; ok {
		return s
	}
	switch t.Kind() {
	case reflect.Pointer:
		return Of(t.Elem(), named)
	case reflect.Struct:
		s := &Shape{Kind: Struct, Fields: map[string]*Shape{}}
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			tag := field.Tag.Get("shape")
			s.Fields[name] = named[tag]
			if s.Fields[name] == nil {
				child := *Of(field.Type, named)
				child.Appends, child.Dispensable = tag == "append", tag == "dispensable"
				s.Fields[name] = &child
			}
		}
		return s
	case reflect.Map:
		return &Shape{Kind: Map, Elem: Of(t.Elem(), named)}
	case reflect.Slice:
		return &Shape{Kind: List, Elem: Of(t.Elem(), named)}
	case reflect.String:
		return &Shape{Kind: String}
	case reflect.Bool:
		return &Shape{Kind: Bool}
	case reflect.Int:
		return &Shape{Kind: Int, Max: 1<<31 - 1}
	default:
		return &Shape{Kind: Any}
	}
}

// child returns the shape of a mapping's member, or nil for an unknown field.
func (s *Shape) child(key string) *Shape {
	switch s.Kind {
	case Any:
		return s
	case Map:
		return s.Elem
	default:
		return s.Fields[key]
	}
}

// Walk visits every field below s. In a path, "*" stands for a map's key.
func (s *Shape) Walk(path string, visit func(path, name string, field *Shape)) {
	switch s.Kind {
	case Map:
		s.Elem.Walk(join(path, "*"), visit)
	case List:
		s.Elem.Walk(path, visit)
	default:
		for name, field := range s.Fields {
			visit(join(path, name), name, field)
			field.Walk(join(path, name), visit)
		}
	}
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
