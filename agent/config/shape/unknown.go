package shape

import (
	"maps"
	"slices"
	"strings"
)

// unknown reports a field that s lacks, and returns its shape if it is passed on.
func (r *Reader) unknown(m member, s *Shape, in scope) *Shape {
	key := m.key.Value
	p := Problem{Place: r.place(m.key), Field: in.field, Message: "unknown field", Lost: flatten(m.key, m.value)}
	near := Nearest(key, slices.Collect(maps.Keys(s.Fields)))
	switch homes := r.Homes(key); {
	case strings.ContainsRune(key, '\u00a0'):
		p.Suggestion = noBreakSpaces
	case len(homes) > 0 && !strings.EqualFold(near, key):
		p.Suggestion = "move it to " + strings.Join(homes, " or ")
	case near != "":
		p.Suggestion = DidYouMean(near)
	case Clip(key) != key:
		p.Suggestion = `write a field as "name: value", with a space after the colon`
	}
	if in.owner != "" {
		p.Message = "is not a field that " + in.owner + " is known to have"
		r.Problems = append(r.Problems, p)
		return &Shape{Kind: Any}
	}
	r.Problems = append(r.Problems, p)
	if near != "" && strings.EqualFold(near, key) {
		in.dispensable = true
		r.read(m.value, p.Place, s.Fields[near], in) // Only for the problems further down.
	}
	return nil
}

// Clip cuts a key short where a value, perhaps a secret, has run into it.
func Clip(key string) string {
	if i := strings.IndexAny(key, ":= \n"); i >= 0 {
		return key[:i+1] + "..."
	}
	return key
}
