package resource

import (
	"context"
	"errors"
	"maps"
	"testing"
)

type labelMap = map[string]string

// labelledNode refuses the label "refused", and with it the whole patch.
type labelledNode struct{ present, asked labelMap }

func (n *labelledNode) Labels(context.Context) (_, _ labelMap, _ error) {
	return n.present, n.asked, nil
}

func (n *labelledNode) Relabel(_ context.Context, changes map[string]*string, asked labelMap) error {
	if changes["refused"] != nil {
		return ErrSkipped
	}
	for key, value := range changes {
		if delete(n.present, key); value != nil {
			n.present[key] = *value
		}
	}
	n.asked = asked
	return nil
}

func TestNodeLabels(t *testing.T) {
	const own = "tags.nodeward.dev/pool"
	for name, c := range map[string]struct {
		present, asked, want, result labelMap
		partial                      bool
	}{
		"set and remove ours only":     {present: labelMap{"old": "1", "theirs": "1"}, asked: labelMap{"old": "1"}, want: labelMap{"new": ""}, result: labelMap{"new": "", "theirs": "1"}},
		"another's edit stands":        {present: labelMap{"a": "2"}, asked: labelMap{"a": "1", "b": "1"}, want: labelMap{"a": "1", "b": "1"}, result: labelMap{"a": "2"}},
		"until config changes":         {present: labelMap{"a": "2"}, asked: labelMap{"a": "1"}, want: labelMap{"a": "3"}, result: labelMap{"a": "3"}},
		"and is not removed":           {present: labelMap{"a": "2"}, asked: labelMap{"a": "1"}, result: labelMap{"a": "2"}},
		"nor undone by a takeover":     {present: labelMap{"a": "2"}, want: labelMap{"a": "1", "b": "1"}, result: labelMap{"a": "2", "b": "1"}},
		"a tag's label is put back":    {present: labelMap{own: "2"}, asked: labelMap{own: "1"}, want: labelMap{own: "1"}, result: labelMap{own: "1"}},
		"unknown tags remove nothing":  {present: labelMap{own: "1"}, asked: labelMap{own: "1"}, partial: true, result: labelMap{own: "1"}},
		"a refusal holds up no others": {present: labelMap{"old": "1"}, asked: labelMap{"old": "1"}, want: labelMap{"refused": "1", "z": "1"}, result: labelMap{"z": "1"}},
	} {
		node := &labelledNode{c.present, c.asked}
		labels, m := NodeLabels{Labels: c.want, Partial: c.partial}, &Machine{Node: node}
		change, err := labels.Check(t.Context(), m)
		if change != nil {
			err = change.Apply(t.Context())
		}
		again, _ := labels.Check(t.Context(), m)
		if refused := c.want["refused"] != ""; !maps.Equal(node.present, c.result) || errors.Is(err, ErrSkipped) != refused || (again != nil) != refused {
			t.Errorf("%s: got %v, %v, and then %+v", name, node.present, err, again)
		}
	}
}
