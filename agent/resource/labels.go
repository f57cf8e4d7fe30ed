package resource

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
)

// NodeLabels are the labels that config and tags ask of the live Node.
//
// A label is written when what is asked for changes, and is otherwise left to
// others: EKS edits a managed group's labels in place, and operators switch
// nvidia.com/mig.config. Only those under nodeward.dev are always put back.
type NodeLabels struct {
	Order
	Labels map[string]string
	// Partial says that more may be wanted, as while tags are unknown. Nothing
	// is then removed.
	Partial bool
}

// Node is this machine's Node in the cluster.
type Node interface {
	// Labels returns the Node's labels, and what Relabel last recorded: nil if
	// it never has.
	Labels(ctx context.Context) (present, asked map[string]string, err error)
	// Relabel sets labels, removes those that are nil, and records asked, all or
	// nothing. A label that is not allowed gives ErrSkipped.
	Relabel(ctx context.Context, changes map[string]*string, asked map[string]string) error
}

// NodeLabelsID is the ID of the one NodeLabels.
const NodeLabelsID ID = "node:labels"

// ID implements Resource.
func (NodeLabels) ID() ID { return NodeLabelsID }

// Check implements Resource.
func (l NodeLabels) Check(ctx context.Context, m *Machine) (*Change, error) {
	present, asked, err := m.Node.Labels(ctx)
	if err != nil {
		return nil, err
	}
	want := map[string]string{}
	if l.Partial {
		maps.Copy(want, asked)
	}
	maps.Copy(want, l.Labels)
	changes := labelChanges(present, asked, want)
	if len(changes) == 0 && asked != nil && maps.Equal(asked, want) {
		return nil, nil
	}
	return &Change{Summary: describeLabels(changes), Apply: func(ctx context.Context) error {
		err := m.Node.Relabel(ctx, changes, want)
		if errors.Is(err, ErrSkipped) && len(changes) > 1 {
			return relabelSingly(ctx, m.Node, changes, asked)
		}
		return err
	}}, nil
}

func labelChanges(present, asked, want map[string]string) map[string]*string {
	changes := map[string]*string{}
	for key, value := range want {
		have, has := present[key]
		old, known := asked[key]
		// With no record, a value that differs is someone's edit since registration.
		fresh := (!known || old != value) && (asked != nil || !has)
		if (!has || have != value) && (fresh || ownLabel(key)) {
			changes[key] = &value
		}
	}
	for key, old := range asked {
		have, has := present[key]
		if _, wanted := want[key]; !wanted && has && (have == old || ownLabel(key)) {
			changes[key] = nil
		}
	}
	return changes
}

func ownLabel(key string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	return strings.HasSuffix("."+prefix, ".nodeward.dev")
}

// relabelSingly keeps one refused label from holding up the others.
func relabelSingly(ctx context.Context, node Node, changes map[string]*string, asked map[string]string) (refusals error) {
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		next := map[string]string{}
		maps.Copy(next, asked)
		delete(next, key)
		if changes[key] != nil {
			next[key] = *changes[key]
		}
		switch err := node.Relabel(ctx, map[string]*string{key: changes[key]}, next); {
		case err == nil:
			asked = next
		case errors.Is(err, ErrSkipped):
			refusals = errors.Join(refusals, err)
		default:
			return err
		}
	}
	return refusals
}

// describeLabels spells changes as kubectl label takes them.
func describeLabels(changes map[string]*string) string {
	if len(changes) == 0 {
		return "not yet recorded"
	}
	var words []string
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		if changes[key] == nil {
			words = append(words, key+"-")
		} else {
			words = append(words, key+"="+*changes[key])
		}
	}
	return strings.Join(words, " ")
}
