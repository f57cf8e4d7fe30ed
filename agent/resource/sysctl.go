package resource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// Sysctl is a kernel setting that is kept at a value. One that holds needs no
// write, so it passes where /proc/sys is read-only.
type Sysctl struct {
	Order
	// Name is as SysctlName spells it.
	Name, Value string
	// Optional lets the node go on without it.
	Optional bool
	// Undo keeps the value that it had, for FormerSysctls.
	Undo bool
}

// SysctlName spells a name with dots between its parts, and so with a slash for
// a dot within one, as in net.ipv4.conf.eth0/100.forwarding.
func SysctlName(name string) string {
	if i := strings.IndexAny(name, "./"); i >= 0 && name[i] == '/' {
		return swapSeparators(strings.TrimPrefix(name, "/"))
	}
	return name
}

func swapSeparators(name string) string { return strings.NewReplacer(".", "/", "/", ".").Replace(name) }

// ID implements Resource.
func (s Sysctl) ID() ID { return ID("sysctl:" + s.Name) }

// Check implements Resource.
func (s Sysctl) Check(_ context.Context, m *Machine) (*Change, error) {
	current, err := readSysctl(m, s.Name)
	if err != nil {
		return nil, skippedIf(s.Optional, err)
	}
	if current == s.Value || m.marked(s.echo(current)) {
		return nil, nil
	}
	return &Change{Summary: fmt.Sprintf("is %s, not %s", current, s.Value), Apply: func(context.Context) error {
		return skippedIf(s.Optional, s.set(m, current))
	}}, nil
}

func (s Sysctl) set(m *Machine, current string) error {
	if err := s.remember(m, current, s.Value); err != nil {
		return err
	}
	if err := writeSysctl(m, s.Name, s.Value); err != nil {
		return err
	}
	if shown, err := readSysctl(m, s.Name); err == nil && shown != s.Value {
		return errors.Join(s.remember(m, current, shown), m.mark(s.echo(shown)))
	}
	return nil
}

// echo is the marker which says that the kernel shows Value as shown: it gives
// 0x10 back as 16, and the ports 1,2,3 as 1-3.
func (s Sysctl) echo(shown string) string { return marker("sysctl", s.Name, s.Value, shown) }

func sysctlPath(m *Machine, name string) string { return m.Path("/proc/sys/" + swapSeparators(name)) }

func readSysctl(m *Machine, name string) (string, error) {
	if strings.Contains(swapSeparators(name), "..") {
		return "", fmt.Errorf("%s is not the name of a sysctl", name)
	}
	data, err := os.ReadFile(sysctlPath(m, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the kernel has no sysctl %s: check its spelling, or add its module to host.modules", name)
	} else if err != nil {
		return "", fmt.Errorf("reading the sysctl %s: %w", name, err)
	}
	return strings.Join(strings.Fields(string(data)), " "), nil
}

func writeSysctl(m *Machine, name, value string) error {
	if err := os.WriteFile(sysctlPath(m, name), []byte(value+"\n"), 0o600); err != nil {
		return fmt.Errorf("setting the sysctl %s to %s: %w", name, value, err)
	}
	return nil
}
