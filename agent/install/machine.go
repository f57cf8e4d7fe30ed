package install

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	rooted "github.com/containerd/continuity/fs"
)

// machine is a Target being changed. After the first error it changes nothing more.
type machine struct {
	Target
	layout
	err   error
	steps int
	// changed has the paths that were written or removed.
	changed []string
}

func (m *machine) say(format string, args ...any) { fmt.Fprintf(m.Out, format+"\n", args...) }

// step tells of a change and, unless this is a dry run, makes it.
func (m *machine) step(verb, object string, do func() error) {
	if m.err != nil {
		return
	}
	m.say("%-9s %s", verb, object)
	m.steps++
	if m.DryRun {
		return
	}
	if err := do(); err != nil {
		m.err = fmt.Errorf("could not %s %s: %w", verb, object, err)
	}
}

// resolve follows links as if Root were /, so that none leads out of an image.
func (m *machine) resolve(path string) string {
	resolved, err := rooted.RootPath(m.Root, path)
	m.err = cmp.Or(m.err, err)
	return resolved
}

// at is resolve for all but the last part of path.
func (m *machine) at(path string) string {
	return filepath.Join(m.resolve(filepath.Dir(path)), filepath.Base(path))
}

func (m *machine) exists(path string) bool {
	_, err := os.Lstat(m.at(path))
	return err == nil
}

func (m *machine) readLink(path string) string {
	link, _ := os.Readlink(m.at(path))
	return link
}

// text is empty for a file that cannot be read.
func (m *machine) text(path string) string {
	content, _ := os.ReadFile(m.resolve(path))
	return string(content)
}
