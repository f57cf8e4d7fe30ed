package resource

import (
	"context"
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"
)

// sysctlUndo has a note of two lines for each sysctl: the value that it had
// before, and ours. The note outlives the boot, since from the second boot on
// sysctl.d has set our value before the agent can see the other.
const sysctlUndo = "/var/lib/nodeward/sysctls/"

func (s Sysctl) undoNote() string { return sysctlUndo + url.PathEscape(s.Name) }

// remember notes that the sysctl goes from one value to another. Only the first
// value that it ever came from is kept.
func (s Sysctl) remember(m *Machine, from, to string) error {
	if !s.Undo {
		return nil
	}
	if note, err := os.ReadFile(m.Path(s.undoNote())); err == nil {
		from, _, _ = strings.Cut(string(note), "\n")
	}
	return m.note(s.undoNote(), from+"\n"+to)
}

// FormerSysctls are those with Undo that have left the plan. Each gets back the
// value that it had, unless somebody else has set it since.
type FormerSysctls struct {
	Order
	// Except names the sysctls that are still in the plan.
	Except []string
}

// ID implements Resource.
func (FormerSysctls) ID() ID { return "sysctl:former" }

// Check implements Resource.
func (f FormerSysctls) Check(_ context.Context, m *Machine) (*Change, error) {
	notes, _ := os.ReadDir(m.Path(sysctlUndo)) // As a rule there is no such folder.
	var names []string
	for _, note := range notes { // A hidden one is a write that was cut short.
		if name, err := url.PathUnescape(note.Name()); err == nil && name[0] != '.' && !slices.Contains(f.Except, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	return &Change{Summary: "no longer declared: " + strings.Join(names, ", "), Apply: func(context.Context) error {
		var errs []error
		for _, name := range names {
			errs = append(errs, Sysctl{Name: name}.undo(m))
		}
		return skipped(errors.Join(errs...))
	}}, nil
}

func (s Sysctl) undo(m *Machine) error {
	note, err := os.ReadFile(m.Path(s.undoNote()))
	if err != nil {
		return err
	}
	before, ours, _ := strings.Cut(string(note), "\n")
	if current, err := readSysctl(m, s.Name); err == nil && current == ours {
		// Some settings go only one way. The next boot has the old value.
		_ = writeSysctl(m, s.Name, before)
	}
	return os.Remove(m.Path(s.undoNote()))
}
