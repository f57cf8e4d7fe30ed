package apply

import (
	"maps"
	"slices"

	"github.com/nodeward/nodeward/agent/state"
)

// Pin is for a node that was already running when the agent came to it, with
// config that has not changed. Where the plan differs from what the daemons run
// on, the cause is a new nodeward or a takeover from nodeadm, and neither is
// worth a restart: such files stay as they are until the next boot, or until a
// change restarts their reader anyway.
func (f *Files) Pin() {
	boot := &f.Store.Boot
	takeover := len(boot.Seen) == 0
	for _, e := range f.entries {
		if len(e.Readers) == 0 || !takeover && boot.Seen[e.Path] == e.digests {
			continue
		}
		found, err := f.Machine.Inspect(e.Path)
		if err != nil || f.claim(e, found) != nil {
			continue // Sync reports it.
		}
		present := digests(e.File, found.Content)
		if takeover && e.Shared && found.Content != nil {
			f.learn(e, found.Content)
			f.Store.State.Files[e.Path].Inherited = true
		}
		if takeover || present == boot.Seen[e.Path] { // Anything else is drift.
			f.pin(e, found.Content, present)
		}
	}
}

func (f *Files) pin(e *entry, content []byte, present state.Digests) {
	boot := &f.Store.Boot
	boot.Seen[e.Path] = present
	if present.Cold != e.digests.Cold {
		boot.Pins[e.Path] = state.Pin{Planned: digests(e.File, e.Content).Cold, Content: content}
		f.derive(e)
	}
}

// dropPins lifts the pins on the files of any unit that the new plan restarts,
// and reports whether there were any.
func (f *Files) dropPins() bool {
	boot := &f.Store.Boot
	if len(boot.Pins) == 0 {
		return false
	}
	var restarted []string
	for _, e := range f.entries {
		if !e.dirty {
			continue
		}
		was, is := boot.Seen[e.Path].Cold, digests(e.File, f.overlaid(e.File)).Cold
		if pin, pinned := boot.Pins[e.Path]; pinned {
			was, is = pin.Planned, digests(e.File, e.Content).Cold
		}
		if was != is {
			restarted = append(restarted, e.Readers...)
		}
	}
	before := len(boot.Pins)
	maps.DeleteFunc(boot.Pins, func(path string, _ state.Pin) bool {
		e := f.byPath[path]
		return e != nil && slices.ContainsFunc(e.Readers, func(unit string) bool { return slices.Contains(restarted, unit) })
	})
	return len(boot.Pins) < before
}

// Pinned lists the files whose planned content waits for a boot.
func (f *Files) Pinned() []string { return slices.Sorted(maps.Keys(f.Store.Boot.Pins)) }
