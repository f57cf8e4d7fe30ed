package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/nodeward/nodeward/agent/atomicfile"
)

const (
	// asideSuffix ends the name of a file that was in the way. Neither systemd nor
	// udev reads such a name, and a rename keeps owner, mode and security label.
	asideSuffix = ".before-nodeward"
	signature   = "\n# Put here by \"nodeward install\".\n"
)

// A file is content or a link, and where it goes.
type file struct {
	path, content, link string
	mode                fs.FileMode
	// shared says that someone else may have a file of this name.
	shared bool
}

// signed marks content as ours, to go by a name that is not.
func (f file) signed() file {
	f.content, f.shared = f.content+signature, true
	return f
}

// ours reports whether what is at f's path is some release's f.
func (m *machine) ours(f file) bool {
	switch {
	case !f.shared:
		return m.exists(f.path)
	case f.link != "":
		return m.readLink(f.path) == f.link
	}
	return strings.Contains(m.text(f.path), signature)
}

func (m *machine) inPlace(f file) bool {
	if f.link != "" {
		return m.readLink(f.path) == f.link
	}
	info, err := os.Lstat(m.at(f.path))
	return err == nil && info.Mode() == f.mode && m.text(f.path) == f.content
}

// put puts f in place, and sets aside what is someone else's.
func (m *machine) put(f file) {
	if m.inPlace(f) {
		return
	}
	path := m.at(f.path)
	m.changed = append(m.changed, f.path)
	if m.exists(f.path) && !m.ours(f) {
		m.step("set aside", f.path, func() error { return os.Rename(path, path+asideSuffix) })
	}
	if f.link == "" {
		m.step("write", f.path, func() error { return atomicfile.Write(path, []byte(f.content), f.mode) })
		return
	}
	m.step("link", f.path, func() error {
		_ = os.Remove(path) // If it stays, Symlink says so.
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Symlink(f.link, path))
	})
}

// remove undoes put.
func (m *machine) remove(f file) {
	path, aside := m.at(f.path), m.exists(f.path+asideSuffix)
	switch ours := m.ours(f); {
	case aside && (ours || !m.exists(f.path)):
		m.step("give back", f.path, func() error { return os.Rename(path+asideSuffix, path) })
	case ours:
		m.step("remove", f.path, func() error { return os.Remove(path) })
	case aside:
		m.say("Note: someone has replaced %s, so it stays, and so does %[1]s%s.", f.path, asideSuffix)
		return
	default:
		return
	}
	m.changed = append(m.changed, f.path)
}
