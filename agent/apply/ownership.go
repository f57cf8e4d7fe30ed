package apply

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/nodeward/nodeward/agent/atomicfile"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/state"
)

// claim starts a path's record, and keeps what it held before.
func (f *Files) claim(e *entry, found resource.OnDisk) error {
	if f.Store.State.Files[e.Path] != nil {
		return nil
	}
	record := &state.File{}
	if found.Link != "" || found.Content != nil {
		record.Original = &state.Original{Mode: found.Mode, UID: found.UID, GID: found.GID, Link: found.Link}
		if err := atomicfile.Write(f.Store.OriginalPath(e.Path), found.Content, 0o600); err != nil {
			return fmt.Errorf("saving %s before taking it over: %w", e.Path, err)
		}
	}
	f.Store.State.Files[e.Path] = record
	return nil
}

// releaseUnplanned gives back every claimed path that is not in the plan.
func (f *Files) releaseUnplanned() {
	f.leftover = map[string]error{}
	for _, path := range slices.Sorted(maps.Keys(f.Store.State.Files)) {
		if f.byPath[path] == nil {
			if err := f.release(path); err != nil {
				f.leftover[path] = fmt.Errorf("giving back %s: %w", path, err)
			}
		}
	}
}

// ReleaseAll gives back every claimed path.
func (f *Files) ReleaseAll() error {
	f.Set(nil, true)
	f.releaseUnplanned()
	return errors.Join(slices.Collect(maps.Values(f.leftover))...)
}

func (f *Files) release(path string) error {
	boot, record := &f.Store.Boot, f.Store.State.Files[path]
	f.owe(path, record.Reloads)
	for _, loaded := range boot.Loaded {
		if loaded.Files[path] != "" {
			loaded.Files[path] = released
		}
	}
	if unit := filepath.Base(path); record.Original == nil && isRetirable(path) && !slices.Contains(boot.Retired, unit) {
		boot.Retired = append(boot.Retired, unit)
	}
	if err := f.Store.SaveBoot(); err != nil {
		return err
	}
	found, err := f.Machine.Inspect(path)
	if err != nil {
		return err
	}
	if found.Content != nil && !f.isOurs(resource.File{Path: path, Format: record.Format}, found.Content) {
		if _, err := f.Store.SaveOverwritten(path, found.Content); err != nil {
			return err
		}
	}
	if err := f.restore(path, record.Original); err != nil {
		return err
	}
	f.Log.Info("gave back a file that is no longer wanted", "path", path)
	delete(f.Store.State.Files, path)
	delete(boot.Seen, path)
	delete(boot.Pins, path)
	return nil
}

// isRetirable reports whether path defines a unit that may be enabled, or running.
func isRetirable(path string) bool {
	return filepath.Dir(path) == "/etc/systemd/system" &&
		slices.Contains([]string{".service", ".socket", ".timer", ".path", ".mount", ".automount"}, filepath.Ext(path))
}

func (f *Files) restore(path string, original *state.Original) error {
	target := f.Machine.Path(path)
	atomicfile.Abandon(target)
	if original != nil && original.Link == "" {
		content, err := os.ReadFile(f.Store.OriginalPath(path))
		if errors.Is(err, fs.ErrNotExist) {
			f.Log.Warn("leaving a file as it is, since its earlier content is lost", "path", path)
			return nil
		} else if err != nil {
			return err
		}
		if err := atomicfile.Write(target, content, original.Mode); err != nil {
			return err
		}
		return os.Chown(target, original.UID, original.GID)
	}
	if err := os.Remove(target); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if original != nil {
		return os.Symlink(original.Link, target)
	}
	return nil
}
