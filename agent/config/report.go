package config

import (
	"cmp"
	"slices"

	"github.com/nodeward/nodeward/agent/config/kubeletrules"
	"github.com/nodeward/nodeward/agent/config/shape"
)

// report gathers faults.
type report struct {
	faults Faults
	// index finds a fault, less its Fatal, in faults.
	index map[Fault]int
}

// add records a problem once, as fatal if it ever was. A node that lacks a
// taint runs pods that it must not, so a problem that loses one is fatal.
func (r *report) add(p shape.Problem, fatal bool) {
	f := Fault{Source: p.Source, Part: p.Part, Line: p.Line, Field: p.Field, Message: p.Message, Suggestion: p.Suggestion}
	f.Fatal = fatal || kubeletrules.MentionsTaint(p.Lost)
	r.record(f)
}

func (r *report) record(f Fault) {
	key := f
	key.Fatal = false
	if i, ok := r.index[key]; ok {
		r.faults[i].Fatal = r.faults[i].Fatal || f.Fatal
		return
	}
	if r.index == nil {
		r.index = map[Fault]int{}
	}
	r.index[key] = len(r.faults)
	r.faults = append(r.faults, f)
}

// refuse records a fatal fault.
func (r *report) refuse(at shape.Place, field, message, suggestion string) {
	r.add(shape.Problem{Place: at, Field: field, Message: message, Suggestion: suggestion}, true)
}

// setAside records a fault about something that the caller leaves out.
func (r *report) setAside(at shape.Place, field, message, suggestion string) {
	r.add(shape.Problem{Place: at, Field: field, Message: message, Suggestion: suggestion}, false)
}

// sorted returns the faults by layer and line, with those of no layer last.
func (r *report) sorted(layers []Layer) Faults {
	rank := make(map[string]int, len(layers))
	for i, layer := range layers {
		rank[layer.Name] = i - len(layers)
	}
	return slices.SortedFunc(slices.Values(r.faults), func(a, b Fault) int {
		return cmp.Or(cmp.Compare(rank[a.Source], rank[b.Source]), cmp.Compare(a.Part, b.Part), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
}

// place returns where the value at path was written, or else its nearest parent.
func place(v *shape.Value, path ...string) shape.Place {
	for _, key := range path {
		if v.Get(key) == nil {
			break
		}
		v = v.Get(key)
	}
	if v == nil {
		return shape.Place{}
	}
	return v.Place
}

// keep returns the items that ok accepts, and may amend. list is what items
// was read from.
func keep[T any](items []T, list *shape.Value, ok func(item *T, v *shape.Value) bool) (kept []T) {
	for i, item := range items {
		if ok(&item, list.Items[i]) {
			kept = append(kept, item)
		}
	}
	return kept
}
