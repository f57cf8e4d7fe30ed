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
