package apply

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodeward/nodeward/agent/atomicfile"
	"github.com/nodeward/nodeward/agent/resource"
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

// owe notes the reloads that a change to path calls for.
func (f *Files) owe(path string, reloads []string) {
	for _, unit := range reloads {
		f.Store.Boot.Owed[unit]++
	}
	if resource.ConfiguresSystemd(path) {
		f.Store.Boot.Owed[""]++
	}
}
