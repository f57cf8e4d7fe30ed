package apply

import (
	"fmt"

	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/state"
)

// Adopt makes what a file holds now a part of what is wanted on this instance.
func (f *Files) Adopt(path string) error {
	e, record := f.byPath[path], f.Store.State.Files[path]
	if e == nil || record == nil {
		return fmt.Errorf("%s is not a file that nodeward manages", path)
	}
	found, err := f.Machine.Inspect(path)
	if err != nil || e.sameContent(found) {
		return err
	}
	if found.Content == nil {
		return fmt.Errorf("%s has no content to adopt; to keep it so, set its drift policy to ignore", path)
	}
	if _, err := e.Format.Parse(found.Content); err != nil {
		return fmt.Errorf("%s is not valid %s, so it cannot be adopted", path, e.Format)
	}
	f.Log.Info("adopted an edit", "path", path, "keys", changedKeys(e.Format, e.wanted, found.Content))
	record.Adopted = adopt(e.File, record.Adopted, e.wanted, found.Content)
	if pin, pinned := f.Store.Boot.Pins[path]; pinned {
		f.Store.Boot.Pins[path] = state.Pin{Planned: pin.Planned, Content: found.Content}
	}
	e.dirty, e.contest = true, contest{}
	f.derive(e)
	if e.Shared {
		record.Added = learnAdded(e.File, adopted(e.File, record.Adopted), found.Content, record.Added)
		f.derive(e)
	}
	record.Wanted, f.Store.Boot.Seen[path] = e.digests.Whole, e.digests
	return nil
}

// AdoptAll adopts what boot scripts did to the files that were there for them.
// What cannot be adopted is drift.
func (f *Files) AdoptAll() {
	for _, e := range f.entries {
		if f.Store.Boot.Seen[e.Path] != e.digests || e.wanted == nil {
			continue
		}
		if err := f.Adopt(e.Path); err != nil {
			f.Log.Warn("not keeping a boot script's edit", "error", err)
			delete(f.Store.Boot.Seen, e.Path)
		}
	}
	f.Touch()
}

// Disown drops a file's adopted edits, so that it goes back to the plan.
func (f *Files) Disown(path string) error {
	e, record := f.byPath[path], f.Store.State.Files[path]
	if e == nil || record == nil || record.Adopted == nil {
		return fmt.Errorf("%s has no adopted edits", path)
	}
	record.Adopted, e.dirty = nil, true
	f.derive(e)
	return nil
}

// An Overlay is other people's share in a file.
type Overlay struct {
	Path string
	// By is "adopted" or "add-on".
	By   string
	Keys []string
	Diff string
}

// Overlays lists the edits that are in effect over the plan.
func (f *Files) Overlays() []Overlay {
	var overlays []Overlay
	for _, e := range f.entries {
		overlays = append(overlays, e.overlays...)
	}
	return overlays
}

func describeOverlays(file resource.File, record *state.File) []Overlay {
	if record == nil {
		return nil
	}
	var overlays []Overlay
	base := adopted(file, record.Adopted)
	for i, edit := range []*state.Edit{newEdit(file.Content, base), newEdit(base, withAdded(file, base, record.Added))} {
		if edit != nil {
			keys := changedKeys(file.Format, edit.Before, edit.After)
			overlays = append(overlays, Overlay{file.Path, []string{"adopted", "add-on"}[i], keys, file.Diff(edit.Before, edit.After)})
		}
	}
	return overlays
}

// learn takes in the keys that an add-on has put into a shared file, or taken
// out. The add-on sees to its own restart, so that is no reason for one.
func (f *Files) learn(e *entry, found []byte) {
	record, before := f.Store.State.Files[e.Path], e.digests
	base := adopted(e.File, record.Adopted)
	record.Added = learnAdded(e.File, base, found, record.Added)
	if pin, pinned := f.Store.Boot.Pins[e.Path]; pinned {
		if edit := learnAdded(e.File, pin.Content, found, nil); edit != nil {
			f.Store.Boot.Pins[e.Path] = state.Pin{Planned: pin.Planned, Content: edit.After}
		}
	}
	f.derive(e)
	if e.digests == before {
		return
	}
	record.Wanted = e.digests.Whole
	f.Log.Info("keeping another program's keys", "path", e.Path, "keys", changedKeys(e.Format, base, e.wanted))
	for _, loaded := range f.Store.Boot.Loaded {
		if loaded.Files[e.Path] == before.Cold {
			loaded.Files[e.Path] = e.digests.Cold
		}
	}
}
