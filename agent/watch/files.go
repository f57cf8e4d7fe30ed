// Package watch turns the kernel's events into reasons to look again. An event
// says where to look, never what is there.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// Files watches paths through their folders, because a watch on a file dies
// with its first atomic replacement. Where a folder is missing, it watches the
// nearest one above.
type Files struct {
	watcher *fsnotify.Watcher

	mu sync.Mutex
	// files are the paths of interest; folders are those whose entries all are;
	// ancestors are the folders above either.
	files, folders, ancestors map[string]bool
}

// NewFiles returns a watcher of nothing.
func NewFiles() (*Files, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watching files: %w", err)
	}
	return &Files{watcher: watcher}, nil
}

// Set says which files, and which whole folders, to watch. Calling it again
// renews watches that a removal, a rename or a mount has killed.
func (f *Files) Set(files, folders []string) error {
	f.mu.Lock()
	f.files, f.folders, f.ancestors = map[string]bool{}, map[string]bool{}, map[string]bool{}
	dirs := map[string]bool{}
	for _, file := range files {
		f.files[file], dirs[filepath.Dir(file)] = true, true
	}
	for _, folder := range folders {
		f.folders[folder], dirs[folder] = true, true
	}
	for dir := range dirs {
		for ; dir != "/" && !f.ancestors[dir]; dir = filepath.Dir(dir) {
			f.ancestors[dir] = true
		}
	}
	f.mu.Unlock()

	watched := map[string]bool{}
	var failure error
	for dir := range dirs {
		err := f.watcher.Add(dir)
		for dir != "/" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
			dir = filepath.Dir(dir)
			err = f.watcher.Add(dir)
		}
		watched[dir] = true
		if err != nil {
			failure = fmt.Errorf("watching %s: %w; raise fs.inotify.max_user_watches", dir, err)
		}
	}
	for _, dir := range f.watcher.WatchList() {
		if !watched[dir] {
			_ = f.watcher.Remove(dir) // It may have died already.
		}
	}
	return failure
}

// Run calls changed with each path of interest that has an event, until ctx
// ends. It calls it with "" when anything may have changed: then call Set again.
func (f *Files) Run(ctx context.Context, changed func(path string)) {
	defer f.watcher.Close()
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.watcher.Errors: //nolint:errcheck // Whatever it is, such as an overflow, events may be lost.
			changed("")
		case event := <-f.watcher.Events:
			f.mu.Lock()
			wanted := f.files[event.Name] || f.folders[filepath.Dir(event.Name)]
			moved := f.ancestors[event.Name] && event.Has(fsnotify.Create|fsnotify.Remove|fsnotify.Rename)
			f.mu.Unlock()
			if moved {
				changed("")
			} else if wanted {
				changed(event.Name)
			}
		}
	}
}
