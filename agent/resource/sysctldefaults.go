package resource

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ReservedPorts is the sysctl that lists the ports which are never picked at random.
const ReservedPorts = "net.ipv4.ip_local_reserved_ports"

// SysctlDefaults are kernel settings that nobody asked for, and that anybody may
// change: they are set once a boot and then left alone. A number is only ever
// raised, ports are only added, and a setting that /etc/sysctl.d names, or that
// this kernel lacks or refuses, is passed over.
type SysctlDefaults struct {
	Order
	Values map[string]string
}

// ID implements Resource.
func (SysctlDefaults) ID() ID { return "sysctl:defaults" }

// Check implements Resource.
func (d SysctlDefaults) Check(_ context.Context, m *Machine) (*Change, error) {
	due := slices.DeleteFunc(slices.Sorted(maps.Keys(d.Values)), func(name string) bool { return m.marked(marker("sysctl", name)) })
	if len(due) == 0 {
		return nil, nil
	}
	return &Change{Summary: "not set in this boot", Apply: func(context.Context) error {
		configured := configuredSysctls(m)
		for _, name := range due {
			current, err := readSysctl(m, name)
			value := d.Values[name]
			have, _ := strconv.Atoi(current)
			want, _ := strconv.Atoi(value)
			switch {
			case err != nil:
			case name == ReservedPorts:
				_ = writeSysctl(m, name, strings.Trim(current+","+value, ","))
			case have < want && !configured[name]:
				_ = writeSysctl(m, name, value)
			}
			if err := m.mark(marker("sysctl", name)); err != nil {
				return skipped(err)
			}
		}
		return nil
	}}, nil
}

// configuredSysctls returns the names that the machine's owner has given values.
func configuredSysctls(m *Machine) map[string]bool {
	names := map[string]bool{}
	paths, _ := filepath.Glob(m.Path("/etc/sysctl.d/*.conf"))
	for _, path := range append(paths, m.Path("/etc/sysctl.conf")) {
		data, _ := os.ReadFile(path)
		for line := range strings.Lines(string(data)) {
			name, _, _ := strings.Cut(line, "=")
			names[SysctlName(strings.Trim(name, "- \t"))] = true
		}
	}
	return names
}
