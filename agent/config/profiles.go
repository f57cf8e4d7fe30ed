package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nodeward/nodeward/agent/config/shape"
)

// MaxProfiles bounds the profiles, each of which is checked against all else.
const MaxProfiles = 64

// applyProfiles lays the selected profile over the specs. It tries each of the
// others too, so that a fault shows before a tag brings it to a node.
func (l *loader) applyProfiles() {
	profiles := l.agent.Get("tags", "profiles").Map()
	names := slices.Sorted(maps.Keys(profiles))
	if len(names) > MaxProfiles {
		l.refuse(place(l.agent, "tags", "profiles"), "spec.tags.profiles", fmt.Sprintf("has more than the limit of %d profiles", MaxProfiles), "")
		return
	}
	if len(names) > 0 {
		without := l.try(nil)
		for _, name := range names {
			if name == l.opts.Profile {
				continue
			}
			for _, f := range l.try(profiles[name]).NewSince(without) {
				f.Fatal, f.Message = false, fmt.Sprintf("with the profile %q, %s", name, f.Message)
				l.record(f)
			}
		}
	}
	switch selected := profiles[l.opts.Profile]; {
	case l.opts.Profile == "":
	case selected == nil:
		l.setAside(shape.Place{Source: "tag nodeward:profile"}, "", fmt.Sprintf("%q is not among spec.tags.profiles", l.opts.Profile),
			shape.DidYouMean(shape.Nearest(l.opts.Profile, names)))
	default:
		l.node, l.agent = l.overlay(l.node, l.agent, selected)
	}
	// Reading has reported what does not fit. It is fatal only in the selected profile's copy.
	l.agent.Get("tags", "profiles").Prune()
}

// try returns the faults of the parts of the config that a profile can change.
func (l *loader) try(profile *shape.Value) Faults {
	node, agent := l.overlay(only(l.node, "kubelet", "containerd").Clone(), only(l.agent, "node").Clone(), profile)
	node.Prune()
	agent.Prune()
	trial := loader{opts: l.opts}
	trial.check(node, agent)
	return trial.faults
}

func (l *loader) overlay(node, agent, profile *shape.Value) (_, _ *shape.Value) {
	profile = profile.Clone()
	profile.Renumber(l.documents + 1)
	nodeKind, agentKind := kinds()
	return shape.Merge(nodeKind.spec, node, only(profile, "kubelet", "containerd")),
		shape.Merge(agentKind.spec, agent, only(profile, "node"))
}

// only returns a mapping that shares some of v's fields.
func only(v *shape.Value, keys ...string) *shape.Value {
	part := &shape.Value{Place: place(v), Fields: map[string]*shape.Value{}}
	for _, key := range keys {
		if field := v.Get(key); field != nil {
			part.Fields[key] = field
		}
	}
	return part
}
