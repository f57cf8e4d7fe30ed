package apply

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
	"github.com/nodeward/nodeward/agent/state"
)

type disk struct {
	testing.TB
	*Files
	root    string
	repairs int
}

func newDisk(t testing.TB) *disk {
	d := &disk{TB: t, root: t.TempDir()}
	store, err := state.Open(d.root)
	d.must(err)
	d.Files = &Files{Machine: &resource.Machine{Root: d.root}, Store: store, Log: slog.New(slog.DiscardHandler), Repaired: func(resource.ID) { d.repairs++ }}
	return d
}

func (d *disk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *disk) plan(files ...resource.File) {
	d.Set(files, true)
	d.sync()
}

func (d *disk) sync() {
	d.Touch()
	d.Sync(time.Now(), Rules{})
	for _, finding := range d.Findings(time.Now()) {
		d.must(finding.Err)
	}
}

func (d *disk) put(path, content string) {
	d.must(os.MkdirAll(filepath.Dir(d.root+path), 0o755))
	d.must(os.WriteFile(d.root+path, []byte(content), 0o644))
}

func (d *disk) get(path string) string {
	content, _ := os.ReadFile(d.root + path)
	return string(content)
}

func TestWhatStoodAtAPathIsNeverLost(t *testing.T) {
	file := resource.File{Path: "/etc/a", Content: []byte("ours"), Mode: 0o644}
	for name, c := range map[string]struct {
		before func(*disk)
		after  func(*disk) bool
	}{
		"nothing": {func(*disk) {}, func(d *disk) bool { _, err := os.Lstat(d.root + "/etc/a"); return err != nil }},
		"a file": {
			func(d *disk) { d.put("/etc/a", "theirs"); d.must(os.Chmod(d.root+"/etc/a", 0o640)) },
			func(d *disk) bool {
				info, err := os.Stat(d.root + "/etc/a")
				return err == nil && info.Mode() == 0o640 && d.get("/etc/a") == "theirs"
			},
		},
		"an empty file": {
			func(d *disk) { d.put("/etc/a", "") },
			func(d *disk) bool { info, err := os.Stat(d.root + "/etc/a"); return err == nil && info.Size() == 0 },
		},
		"a link": {
			func(d *disk) { d.put("/etc/b", "theirs"); d.must(os.Symlink("b", d.root+"/etc/a")) },
			func(d *disk) bool {
				link, _ := os.Readlink(d.root + "/etc/a")
				return link == "b" && d.get("/etc/b") == "theirs"
			},
		},
		"a folder": {
			func(d *disk) { d.put("/etc/a/inside", "theirs") },
			func(d *disk) bool {
				kept, _ := filepath.Glob(d.root + "/etc/a.displaced-*/inside")
				return len(kept) == 1
			},
		},
		"a pipe": {
			func(d *disk) { d.put("/etc/b", ""); d.must(syscall.Mkfifo(d.root+"/etc/a", 0o600)) },
			func(d *disk) bool { kept, _ := filepath.Glob(d.root + "/etc/a.displaced-*"); return len(kept) == 1 },
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDisk(t)
			c.before(d)
			if d.plan(file); d.get(file.Path) != "ours" {
				t.Fatalf("it holds %q", d.get(file.Path))
			}
			if d.plan(); !c.after(d) {
				t.Error("it was not given back")
			}
		})
	}
}

func TestASharedFileIsOwnedByKey(t *testing.T) {
	shared := func(content string) resource.File {
		return resource.File{Path: "/c.toml", Content: []byte(content), Mode: 0o644, Format: format.TOML, Shared: true, Yields: []format.Key{{"runtime"}}}
	}
	const ours = "a = 1\nb = 1\nc = 1\nruntime = 'runc'\n"
	for name, c := range map[string]struct{ edits, replan, want string }{
		"an added key is kept":                {edits: ours + "x = 1", want: ours + "x = 1"},
		"a yielded key is theirs":             {edits: "a = 1\nb = 1\nc = 1\nruntime = 'kata'", want: "a = 1\nb = 1\nc = 1\nruntime = 'kata'"},
		"our key is put back":                 {edits: "a = 2\nb = 1\nruntime = 'runc'\nx = 1", want: ours + "x = 1"},
		"an add-on may take its key out":      {edits: ours + "x = 1|" + ours, want: ours},
		"a package's default teaches nothing": {edits: ours + "x = 1|disabled_plugins = ['cri']", want: ours + "x = 1"},
		"nor does a broken file":              {edits: ours + "x = 1|[[", want: ours + "x = 1"},
		"a later plan takes a key over":       {edits: ours + "x = 1\ny = 1", replan: ours + "x = 2", want: ours + "x = 2\ny = 1"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDisk(t)
			d.plan(shared(ours))
			for edit := range strings.SplitSeq(c.edits, "|") {
				d.put("/c.toml", edit)
				d.sync()
			}
			if c.replan != "" {
				d.plan(shared(c.replan))
			}
			d.must(os.Remove(d.root + "/c.toml"))
			d.sync()
			if keys := changedKeys(format.TOML, []byte(d.get("/c.toml")), []byte(c.want)); len(keys) > 0 {
				t.Errorf("it differs at %v:\n%s", keys, d.get("/c.toml"))
			}
		})
	}
}

func TestKeysFoundAtATakeoverLastForThatBoot(t *testing.T) {
	d := newDisk(t)
	file := resource.File{Path: "/c.toml", Content: []byte("a = 1\n"), Mode: 0o644, Format: format.TOML, Shared: true, Readers: []string{"c.service"}}
	d.put(file.Path, "a = 1\ntheirs = 1\n")
	d.Set([]resource.File{file}, true)
	d.Pin()
	d.sync()
	file.Content = []byte("a = 2\n")
	if d.plan(file); d.get(file.Path) != "a = 2\ntheirs = 1\n" {
		t.Errorf("after a change it holds %q", d.get(file.Path))
	}
	clear(d.Store.Boot.Seen)
	d.Set(nil, false)
	if d.plan(file); d.get(file.Path) != "a = 2\n" {
		t.Errorf("after a boot it holds %q", d.get(file.Path))
	}
}

func TestOnlyAChangeOfMeaningOwesSystemdAReload(t *testing.T) {
	d := newDisk(t)
	unit := resource.File{Path: "/etc/systemd/system/a.service", Content: []byte("[Service]"), Mode: 0o644}
	d.plan(unit)
	d.must(os.Chmod(d.root+unit.Path, 0o600))
	if d.sync(); d.Store.Boot.Owed[""] != 1 || d.repairs != 1 {
		t.Errorf("%d reloads and %d repairs, want one of each", d.Store.Boot.Owed[""], d.repairs)
	}
}

func TestOverwrittenCopiesAreBoundedAndPrivate(t *testing.T) {
	d := newDisk(t)
	d.plan(resource.File{Path: "/a", Content: []byte("ours"), Mode: 0o644})
	for i := range 15 {
		d.put("/a", fmt.Sprint(i))
		d.Forgive()
		d.sync()
	}
	copies, _ := filepath.Glob(d.root + state.Dir + "/overwritten/a/*")
	slices.Sort(copies)
	last, _ := os.ReadFile(copies[len(copies)-1])
	if info, _ := os.Stat(copies[0]); len(copies) != 10 || string(last) != "14" || info.Mode() != 0o600 {
		t.Errorf("%d copies of mode %v, the last of which holds %q", len(copies), info.Mode(), last)
	}
}

func TestAWithheldFileBlocksOthersAndNotUs(t *testing.T) {
	d := newDisk(t)
	d.plan(resource.File{Path: "/ca", Content: []byte("ours"), Mode: 0o644})
	if !d.Machine.Withhold("/ca") {
		t.Fatal("no lease")
	}
	d.sync()
	if _, err := os.OpenFile(d.root+"/ca", os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
		t.Error("another open would not have waited")
	}
	if d.Machine.Release(); d.get("/ca") != "ours" || d.repairs > 0 {
		t.Errorf("it holds %q after %d repairs", d.get("/ca"), d.repairs)
	}
}

func BenchmarkRescan(b *testing.B) {
	for _, count := range []int{10, 1000} {
		b.Run(fmt.Sprint(count, " files"), func(b *testing.B) {
			d := newDisk(b)
			var files []resource.File
			for i := range count {
				files = append(files, resource.File{Path: fmt.Sprint("/etc/", i), Content: make([]byte, 1000), Mode: 0o644})
			}
			for d.plan(files...); b.Loop(); {
				d.sync()
			}
		})
	}
}
