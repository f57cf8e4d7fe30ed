package resource

import (
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/nodeward/nodeward/agent/atomicfile"
)

// bootNotes outlive the agent, and not the boot. Resources are plain data, so
// what one must remember it keeps in small files that only root can read.
const bootNotes = "/run/nodeward/"

// marker returns the path of a note which says that, in this boot, the thing of
// a kind that parts stand for has happened.
func marker(kind string, parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%s%s/%x", bootNotes, kind, sum[:12])
}

func (m *Machine) marked(path string) bool {
	_, err := os.Lstat(m.Path(path))
	return err == nil
}

func (m *Machine) mark(path string) error { return m.note(path, "") }

func (m *Machine) note(path, text string) error {
	return atomicfile.Write(m.Path(path), []byte(text), 0o600)
}
