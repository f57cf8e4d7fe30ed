package state

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/atomicfile"
)

// maxCopies bounds the overwritten versions that are kept of each file.
const maxCopies = 10

// SaveOverwritten keeps content that is about to be lost from path, and
// returns where. It is safe to call for different paths at once.
func (s *Store) SaveOverwritten(path string, content []byte) (string, error) {
	dir := filepath.Join(s.dir, "overwritten", path)
	saved := filepath.Join(dir, time.Now().UTC().Format("20060102T150405.000000Z"))
	if err := atomicfile.Write(saved, content, 0o600); err != nil {
		return "", err
	}
	copies, err := os.ReadDir(dir)
	copies = slices.DeleteFunc(copies, func(e os.DirEntry) bool { return e.Name() == filepath.Base(saved) })
	for _, old := range copies[:max(0, len(copies)+1-maxCopies)] {
		_ = os.Remove(filepath.Join(dir, old.Name())) // Left behind, it only takes space.
	}
	return saved, err
}

// OriginalPath is where the content is kept that path had before it was claimed.
func (s *Store) OriginalPath(path string) string { return filepath.Join(s.dir, "originals", path) }
