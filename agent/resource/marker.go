package resource

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// markerDir holds a file for each thing that has happened in this boot. It
// outlives the agent, and not the boot.
const markerDir = "/run/nodeward/"

// marker returns a name, in a kind's folder, that stands for parts.
func marker(kind string, parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%s/%x", kind, sum[:12])
}

func (m *Machine) marked(name string) bool {
	_, err := os.Lstat(m.Path(markerDir + name))
	return err == nil
}

func (m *Machine) mark(name string) error { return m.note(name, "") }

// note writes a marker with text, which only root can read.
func (m *Machine) note(name, text string) error {
	path := m.Path(markerDir + name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil { //nolint:gosec // Anyone may reach the socket beside it.
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}
