package apply

import (
	"maps"
	"slices"

	"github.com/nodeward/nodeward/agent/resource"
)

// A Difference is what applying a plan would change about one resource.
type Difference struct {
	ID            resource.ID
	Summary, Diff string
}

// Preview says what Set and Sync would do with these files, if all drift were
// repaired, and which units would then be restarted. It changes nothing.
func (f *Files) Preview(files []resource.File) (differences []Difference, restarts []string) {
	store := *f.Store
	store.Boot.Pins = maps.Clone(store.Boot.Pins)
	draft := Files{Machine: f.Machine, Store: &store}
	draft.Set(files, true)
	for _, e := range draft.entries {
		found, err := f.Machine.Inspect(e.Path)
		if err != nil {
			differences = append(differences, Difference{ID: FileID(e.Path), Summary: err.Error()})
		} else if summary := e.difference(found); summary != "" {
			differences = append(differences, Difference{FileID(e.Path), summary, e.Diff(found.Content, e.wanted)})
		}
		for _, unit := range e.Readers {
			if loaded := store.Boot.Loaded[unit]; loaded != nil && loaded.Files[e.Path] != e.digests.Cold {
				restarts = append(restarts, unit)
			}
		}
	}
	for _, e := range f.entries {
		if draft.byPath[e.Path] == nil {
			differences = append(differences, Difference{FileID(e.Path), "no longer wanted", e.Diff(e.wanted, nil)})
			restarts = append(restarts, e.Readers...)
		}
	}
	slices.Sort(restarts)
	return differences, slices.Compact(restarts)
}
