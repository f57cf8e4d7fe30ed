// Package apply brings a machine into line with a plan. Files does so for
// files, and knows what each daemon has loaded; Runner does so for all other
// resources. Both belong to one goroutine, and neither ever waits for long.
package apply

import (
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/state"
)

// Files keeps the planned files in place.
type Files struct {
	Machine *resource.Machine
	Store   *state.Store
	Log     *slog.Logger
	// Repaired is called for each repair of drift.
	Repaired func(resource.ID)

	entries []*entry
	byPath  map[string]*entry
	// complete says that the plan lacks nothing, so unplanned files may go.
	complete bool
	// leftover has the files that could not be released.
	leftover map[string]error
}

// Set replaces the plan. Files that it changes are marked for the next Sync.
func (f *Files) Set(files []resource.File, complete bool) {
	old := f.byPath
	f.entries, f.byPath, f.complete = nil, make(map[string]*entry, len(files)), complete
	for _, file := range files {
		e := old[file.Path]
		if e == nil || !reflect.DeepEqual(e.File, file) {
			e = &entry{File: file, dirty: true}
		}
		f.entries, f.byPath[file.Path] = append(f.entries, e), e
	}
	unpinned := f.dropPins()
	for _, e := range f.entries {
		e.dirty = e.dirty || unpinned
		if e.dirty {
			f.derive(e)
		}
	}
	f.leftover = nil
}

// derive works out what the file should hold.
func (f *Files) derive(e *entry) {
	_, seen := f.Store.Boot.Seen[e.Path]
	if record := f.Store.State.Files[e.Path]; record != nil && record.Inherited && !seen {
		record.Added, record.Inherited = nil, false
	}
	if pin, pinned := f.Store.Boot.Pins[e.Path]; pinned {
		e.wanted = pin.Content
	} else {
		e.wanted = f.overlaid(e.File)
	}
	e.digests = digests(e.File, e.wanted)
	e.overlays = describeOverlays(e.File, f.Store.State.Files[e.Path])
}

func (f *Files) overlaid(file resource.File) []byte {
	content := file.Content
	if record := f.Store.State.Files[file.Path]; record != nil {
		content = withAdded(file, adopted(file, record.Adopted), record.Added)
	}
	if content == nil {
		return []byte{}
	}
	return content
}

// Touch marks files for the next Sync: all of them, if none is named.
func (f *Files) Touch(paths ...string) {
	if len(paths) == 0 {
		paths, f.leftover = slices.Collect(maps.Keys(f.byPath)), nil
	}
	for _, path := range paths {
		if e := f.byPath[path]; e != nil {
			e.dirty = true
		}
	}
}

// Forgive forgets all contests.
func (f *Files) Forgive() {
	for _, e := range f.entries {
		e.contest = contest{}
	}
}

// Due reports whether Sync has work now, and when it next has.
func (f *Files) Due(now time.Time) (due bool, next time.Time) {
	for _, e := range f.entries {
		if e.dirty || !e.retry.IsZero() && !now.Before(e.retry) {
			return true, now
		}
		next = Earlier(next, e.retry)
	}
	if f.complete && f.leftover == nil {
		return true, now
	}
	return false, next
}

// Earlier returns the earlier of two deadlines. The zero time is no deadline.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
