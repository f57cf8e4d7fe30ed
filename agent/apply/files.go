// Package apply brings a machine into line with a plan. Files does so for
// files, and knows what each daemon has loaded; Runner does so for all other
// resources. Both belong to one goroutine, and neither ever waits for long.
package apply

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/config"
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

// An entry is a planned file and how it stands.
type entry struct {
	resource.File
	// wanted is Content with overlays, or else a pin. It is nil for a file
	// that is pinned as absent.
	wanted   []byte
	digests  state.Digests
	overlays []Overlay

	dirty bool
	// scripted says that the file holds a running boot script's edit.
	scripted bool
	// drift says how the file differs, if it was left so, and why says why.
	drift, why string
	err        error
	retry      time.Time
	failures   int
	contest    contest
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

func digests(file resource.File, content []byte) (d state.Digests) {
	if content != nil {
		d.Whole, d.Cold = file.Digests(content)
	}
	return d
}

// Paths lists the planned files.
func (f *Files) Paths() []string {
	paths := make([]string, len(f.entries))
	for i, e := range f.entries {
		paths[i] = e.Path
	}
	return paths
}

// Touch marks files for the next Sync: all of them, if none is named.
func (f *Files) Touch(paths ...string) {
	if len(paths) == 0 {
		paths, f.leftover = f.Paths(), nil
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

// sameContent reports whether found means what is wanted.
func (e *entry) sameContent(found resource.OnDisk) bool {
	if found.Content == nil || e.wanted == nil {
		return !found.Exists && e.wanted == nil
	}
	return bytes.Equal(found.Content, e.wanted) || digests(e.File, found.Content) == e.digests
}

// difference says how found differs from what is wanted, or returns "".
func (e *entry) difference(found resource.OnDisk) string {
	switch {
	case e.wanted == nil:
		return ""
	case !found.Exists:
		return "missing"
	case !found.Mode.IsRegular():
		return "not a regular file"
	case !e.sameContent(found):
		return "content"
	case found.Mode != e.Mode:
		return "mode"
	case found.UID != os.Geteuid() || found.GID != os.Getegid():
		return "owner"
	}
	return ""
}

// Rules say what may be done about drift.
type Rules struct {
	// Scripts says that boot scripts are running: what they do is not drift.
	Scripts bool
	Paused  bool
	Paths   map[string]config.DriftPolicy
}

// A Finding is something that is not as planned.
type Finding struct {
	ID resource.ID
	// What differs, and Why it was left so.
	What, Why string
	Err       error
}

// Contested reports whether another writer is fighting for the resource.
func (f Finding) Contested() bool { return f.Why == whyContested }

func (f Finding) String() string {
	if f.Err != nil {
		return fmt.Sprintf("%s: %v", f.ID, f.Err)
	}
	return fmt.Sprintf("%s is %s: %s", f.ID, f.Why, f.What)
}

// FileID names a file as a resource.
func FileID(path string) resource.ID { return resource.ID("file:" + path) }

// Findings lists the files that have drifted, are contested, or cannot be written.
func (f *Files) Findings(now time.Time) []Finding {
	var findings []Finding
	for _, e := range f.entries {
		switch {
		case e.err != nil || e.drift != "" && e.why != string(config.Ignore):
			findings = append(findings, Finding{FileID(e.Path), e.drift, e.why, e.err})
		case e.contest.active(now):
			findings = append(findings, Finding{ID: FileID(e.Path), What: "rewritten again and again", Why: whyContested})
		}
	}
	for path, err := range f.leftover {
		findings = append(findings, Finding{ID: FileID(path), Err: err})
	}
	return findings
}

// Unwritten says why a file that the unit reads could not be written, if one could not.
func (f *Files) Unwritten(unit string) error {
	for _, e := range f.entries {
		if e.err != nil && slices.Contains(e.Readers, unit) {
			return e.err
		}
	}
	return nil
}
