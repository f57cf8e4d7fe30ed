package shape

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

type member struct{ key, value *yaml.Node }

// members lists a mapping's keys once each, with those that "<<" brings in. Of
// a repeated key the last counts, as it does for nodeadm.
func (r *Reader) members(n *yaml.Node, field string) []member {
	var members, inherited []member
	index := make(map[string]int, len(n.Content)/2)
	for i := 0; i+1 < len(n.Content); i += 2 {
		m := member{resolve(n.Content[i]), n.Content[i+1]}
		if m.key.ShortTag() == "!!merge" {
			inherited = append(inherited, r.inherit(resolve(m.value), field)...)
			continue
		}
		first, repeated := index[m.key.Value]
		if !repeated {
			index[m.key.Value] = len(members)
			members = append(members, m)
			continue
		}
		p := Problem{
			Place: r.place(m.key), Field: join(field, Clip(m.key.Value)),
			Message:    "is repeated, and only the last one counts",
			Suggestion: fmt.Sprintf("join it with the one on line %d", r.place(members[first].key).Line),
		}
		if field == "" {
			p.Suggestion = `put a line "---" between two documents`
		}
		if lost := flatten(m.key, members[first].value); lost != flatten(m.key, m.value) {
			p.Lost = lost
		}
		r.Problems = append(r.Problems, p)
		members[first] = m
	}
	for _, m := range inherited {
		if _, ok := index[m.key.Value]; !ok {
			index[m.key.Value] = len(members)
			members = append(members, m)
		}
	}
	return members
}

func (r *Reader) inherit(n *yaml.Node, field string) (members []member) {
	switch n.Kind {
	case yaml.MappingNode:
		return r.members(n, field)
	case yaml.SequenceNode:
		for _, item := range n.Content {
			members = append(members, r.inherit(resolve(item), field)...)
		}
	default:
		r.Problems = append(r.Problems, Problem{Place: r.place(n), Field: join(field, "<<"), Message: "wants a mapping, or an alias of one"})
	}
	return members
}
