package apply

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodeward/nodeward/agent/atomicfile"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/state"
)

// Why drift is left, besides the path's policy.
const (
	whyPaused    = "paused"
	whyContested = "contested"
)

// A write is one file's part in a Sync.
type write struct {
	*entry
	found resource.OnDisk
	// repair says that the plan did not change, but the file did.
	repair bool
	// first says that the agent has never had this file in place.
	first bool
}

// Sync brings the marked files into line, and releases those that left the
// plan. What it is about to do is journalled first, so a crash loses neither a
// file's earlier content nor a reload that is due.
func (f *Files) Sync(now time.Time, rules Rules) {
	var writes []write
	for _, e := range f.entries {
		if e.dirty || !e.retry.IsZero() && !now.Before(e.retry) {
			if w, needed := f.examine(e, now, rules); needed {
				writes = append(writes, w)
			}
		}
	}
	if len(writes) > 0 {
		f.writeAll(writes, now)
	}
	if f.complete && f.leftover == nil {
		f.releaseUnplanned()
	}
}

// examine compares one file with the plan, and decides whether to write it.
func (f *Files) examine(e *entry, now time.Time, rules Rules) (write, bool) {
	e.dirty, e.scripted, e.drift, e.why, e.err, e.retry = false, false, "", "", nil, time.Time{}
	found, err := f.Machine.Inspect(e.Path)
	if rules.Scripts && f.Store.Boot.Seen[e.Path] == e.digests {
		e.scripted = err != nil || !e.sameContent(found)
		return write{}, false
	}
	if err == nil {
		err = f.claim(e, found)
	}
	if err != nil {
		e.fail(err, now)
		return write{}, false
	}
	record := f.Store.State.Files[e.Path]
	if record.Writing != "" && digests(e.File, found.Content).Whole == record.Writing {
		record.Wanted = record.Writing // An earlier run wrote it, and did not live to say so.
	}
	_, seen := f.Store.Boot.Seen[e.Path]
	lostAtBoot := !seen && strings.HasPrefix(e.Path, "/run/")
	repair := record.Wanted == e.digests.Whole && !lostAtBoot
	if repair && e.Shared && found.Content != nil && !e.sameContent(found) {
		f.learn(e, found.Content)
	}
	e.drift = e.difference(found)
	if e.drift == "" {
		f.settled(e)
		return write{}, false
	}
	if repair {
		e.why, e.retry = e.excuse(now, rules)
		if e.why != "" {
			return write{}, false
		}
	}
	return write{e, found, repair, record.Wanted == ""}, true
}

// excuse says why drift is to be left alone, and until when.
func (e *entry) excuse(now time.Time, rules Rules) (string, time.Time) {
	if policy := cmp.Or(rules.Paths[e.Path], config.Repair); policy != config.Repair {
		return string(policy), time.Time{}
	}
	if rules.Paused {
		return whyPaused, time.Time{}
	}
	if allowed, next := e.contest.allows(now); !allowed {
		return whyContested, next
	}
	return "", time.Time{}
}

func (f *Files) writeAll(writes []write, now time.Time) {
	for _, w := range writes {
		if !w.sameContent(w.found) {
			f.owe(w.Path, w.Reloads)
		}
		if !w.repair {
			f.Store.State.Files[w.Path].Writing = w.digests.Whole
		}
	}
	if err := f.Store.Save(); err != nil {
		// A node that cannot keep notes is still better off with its files.
		f.Log.Warn("writing files without a journal", "error", err)
	}
	errs := make([]error, len(writes))
	var group errgroup.Group
	group.SetLimit(16) // Side by side, the disk commits them together.
	for i, w := range writes {
		group.Go(func() error { errs[i] = f.write(w); return nil })
	}
	_ = group.Wait() // The errors are in errs.
	for i, w := range writes {
		if errs[i] != nil {
			w.fail(errs[i], now)
			continue
		}
		f.settled(w.entry)
		if w.repair {
			w.contest.repaired(now)
			f.Repaired(FileID(w.Path))
		}
	}
}

// write replaces one file. It runs beside others, and changes no shared state.
func (f *Files) write(w write) error {
	path := f.Machine.Path(w.Path)
	attrs := []any{"path", w.Path}
	switch {
	case w.found.Exists && w.found.Content == nil && w.found.Link == "":
		// A folder, a device or a huge file cannot be copied, so it is moved.
		aside := fmt.Sprintf("%s.displaced-%d", path, time.Now().UnixNano())
		if err := os.Rename(path, aside); err != nil {
			return err
		}
		attrs = append(attrs, "saved", aside)
	case w.found.Content != nil && !w.first && !f.isOurs(w.File, w.found.Content):
		saved, err := f.Store.SaveOverwritten(w.Path, w.found.Content)
		if err != nil {
			return fmt.Errorf("saving %s before it is overwritten: %w", w.Path, err)
		}
		attrs = append(attrs, "saved", saved)
	}
	if err := atomicfile.Write(path, w.wanted, w.Mode); err != nil {
		return err
	}
	if w.repair {
		f.Log.Warn("repaired a file", append(attrs, "drift", w.drift)...)
	} else {
		f.Log.Debug("wrote a file", attrs...)
	}
	return nil
}

// isOurs reports whether content is what the agent last had in place.
func (f *Files) isOurs(file resource.File, content []byte) bool {
	return digests(file, content).Whole == f.Store.State.Files[file.Path].Wanted
}

// settled notes that the file is as wanted.
func (f *Files) settled(e *entry) {
	e.drift, e.failures = "", 0
	record := f.Store.State.Files[e.Path]
	record.Wanted, record.Writing, record.Format, record.Reloads = e.digests.Whole, "", e.Format, e.Reloads
	f.Store.Boot.Seen[e.Path] = e.digests
}

func (e *entry) fail(err error, now time.Time) {
	e.failures++
	e.err, e.retry = err, now.Add(BackOff(e.failures, time.Second, time.Minute))
}

// owe notes the reloads that a change to path calls for.
func (f *Files) owe(path string, reloads []string) {
	for _, unit := range reloads {
		f.Store.Boot.Owed[unit]++
	}
	if resource.ConfiguresSystemd(path) {
		f.Store.Boot.Owed[""]++
	}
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
