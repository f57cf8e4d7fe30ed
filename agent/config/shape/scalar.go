package shape

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// readScalar returns n as the type that s wants. Where that is a string, it is
// the text as typed, so that 0600 and 1.10 keep their zeros.
func readScalar(n *yaml.Node, s *Shape) (value any, ok bool) {
	if n.Kind != yaml.ScalarNode {
		return nil, false
	}
	switch s.Kind {
	case String, Union:
		return n.Value, s.Enum == nil || n.Value == "" || slices.Contains(s.Enum, n.Value)
	case Duration:
		d, err := time.ParseDuration(n.Value)
		return n.Value, err == nil && (d >= 0 || s.Min < 0)
	}
	value = natural(n)
	switch v := value.(type) {
	case bool:
		ok = s.Kind == Bool
	case int64:
		ok = s.Kind == Float || s.Kind == Int && s.Min <= v && v <= s.Max
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, false
		}
		ok = s.Kind == Float
	}
	return value, ok || s.Kind == Any
}

// natural returns a scalar as nodeadm reads it, which is by YAML 1.1.
func natural(n *yaml.Node) any {
	switch tag := n.ShortTag(); {
	case tag == "!!bool", tag == "!!str" && n.Style == 0 && len(n.Value) <= 3:
		if b := false; n.Decode(&b) == nil {
			return b
		}
	case tag == "!!int":
		if i := int64(0); n.Decode(&i) == nil {
			return i
		}
		if u := uint64(0); n.Decode(&u) == nil {
			return u
		}
	case tag == "!!float":
		if f := 0.0; n.Decode(&f) == nil {
			if f == math.Trunc(f) && math.Abs(f) < 1<<53 {
				return int64(f)
			}
			return f
		}
	}
	return n.Value
}

// mismatch says why n does not fit s. It never quotes n, which may be a secret.
func mismatch(n *yaml.Node, s *Shape) (message, suggestion string) {
	wants := "wants " + string(s.Kind)
	switch {
	case n.Kind == yaml.MappingNode && s.Kind == String:
		return wants + ", not a mapping", `quote a value that holds ": "`
	case n.Kind == yaml.MappingNode && s.Kind == List:
		return wants + ", not a mapping", `start each item with "- "`
	case n.Kind == yaml.MappingNode:
		return wants + ", not a mapping", ""
	case n.Kind == yaml.SequenceNode:
		return wants + ", not a list", ""
	case HasTemplate(n.Value):
		return Unexpanded, RenderTemplate
	case s.Enum != nil:
		return "must be one of " + strings.Join(s.Enum, ", "), DidYouMean(Nearest(n.Value, s.Enum))
	case s.Kind == List:
		return wants, `put each item on a line of its own, after "- "`
	case s.Kind == Duration:
		return wants, ""
	}
	if _, ok := readScalar(&yaml.Node{Kind: yaml.ScalarNode, Value: n.Value}, s); ok {
		return wants + ", not a string", "remove the quotes"
	}
	if _, isInt := natural(n).(int64); isInt && s.Kind == Int {
		return fmt.Sprintf("%s from %d to %d", wants, s.Min, s.Max), ""
	}
	return wants, ""
}
