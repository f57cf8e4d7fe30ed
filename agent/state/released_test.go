package state

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nodeward/nodeward/agent/resource/format"
)

// Each folder in testdata is a machine's state in a released format, with every
// field set. Add one with each new Version, and never change one.
func TestReleasedStateOpensWhole(t *testing.T) {
	roots, _ := filepath.Glob("testdata/format*")
	if len(roots) != Version {
		t.Fatalf("there are samples of %d formats, want %d", len(roots), Version)
	}
	for _, root := range roots {
		root, _ = filepath.Abs(root)
		s, err := Open(root)
		if err != nil {
			t.Fatal(err)
		}
		target, err := s.Target(s.State.Current)
		if err != nil {
			t.Fatal(err)
		}
		wantNothingLost(t, s.statePath(), s.State)
		wantNothingLost(t, s.bootPath(), s.Boot)
		wantNothingLost(t, s.targetPath(s.State.Current), target)
	}
}

func wantNothingLost[T State | Boot | Target](t *testing.T, path string, opened T) {
	t.Helper()
	parse := func(data []byte, err error) format.Tree {
		if err != nil {
			t.Fatal(err)
		}
		tree, err := format.JSON.Parse(data)
		if err != nil {
			t.Fatal(err)
		}
		delete(tree, "checksum")
		return tree
	}
	stored, kept := parse(os.ReadFile(path)), parse(encode(opened))
	for _, key := range format.Changed(stored, kept) {
		if key.Get(stored) != nil { // A new field is no loss.
			t.Errorf("%s: %s was %v, and is now %v", path, key, key.Get(stored), key.Get(kept))
		}
	}
}
