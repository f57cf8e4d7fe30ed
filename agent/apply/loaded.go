package apply

import (
	"maps"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/state"
	"github.com/nodeward/nodeward/agent/systemd"
)

// released stands, in what a unit loaded, for a file that has since been removed.
const released = "released"

// Readers lists the units that read a planned file, or have read a former one.
func (f *Files) Readers() []string {
	units := slices.Collect(maps.Keys(f.Store.Boot.Loaded))
	for _, e := range f.entries {
		units = append(units, e.Readers...)
	}
	slices.Sort(units)
	return slices.Compact(units)
}

// Observe works out what a unit's present run has loaded, whoever started it:
// each file as it is, if that is older than the run, and otherwise as it was
// last seen. Call it before Sync, which destroys the evidence.
func (f *Files) Observe(unit string, run systemd.State) {
	boot := &f.Store.Boot
	if run.Invocation == "" || run.Stopped() {
		delete(boot.Loaded, unit)
		return
	}
	loaded := boot.Loaded[unit]
	if loaded == nil || loaded.Invocation != run.Invocation || loaded.Files == nil {
		loaded = &state.Loaded{Invocation: run.Invocation, Files: map[string]string{}}
		boot.Loaded[unit] = loaded
	}
	for _, e := range f.entries {
		if _, known := loaded.Files[e.Path]; known || !slices.Contains(e.Readers, unit) {
			continue
		}
		if found, err := f.Machine.Inspect(e.Path); err == nil && !found.Changed.After(run.Started) {
			loaded.Files[e.Path] = digests(e.File, found.Content).Cold
			e.dirty = e.dirty || loaded.Files[e.Path] != e.digests.Cold // The run can be seen before the edit's event.
		} else {
			loaded.Files[e.Path] = boot.Seen[e.Path].Cold
		}
	}
}

// Stale lists the files for which a restart would give the unit what is
// wanted in place of something else. A contested file is never among them.
func (f *Files) Stale(unit string, now time.Time) []string {
	loaded := f.Store.Boot.Loaded[unit]
	if loaded == nil {
		return nil
	}
	var paths []string
	for path, digest := range loaded.Files {
		e := f.byPath[path]
		inPlace := e != nil && !e.dirty && !e.scripted && e.drift == "" && e.err == nil && !e.contest.active(now)
		if digest == released && e == nil || inPlace && digest != e.digests.Cold {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
