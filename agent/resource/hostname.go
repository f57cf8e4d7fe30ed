package resource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/nodeward/nodeward/agent/atomicfile"
)

// HostName is a name that /etc/hosts should resolve to exactly these addresses.
// The file's other lines are other people's.
type HostName struct {
	Order
	Name  string
	Addrs []netip.Addr
}

// ID implements Resource.
func (h HostName) ID() ID { return ID("hosts:" + h.Name) }

// Check implements Resource.
func (h HostName) Check(_ context.Context, m *Machine) (*Change, error) {
	const path = "/etc/hosts"
	current, err := os.ReadFile(m.Path(path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ours, found, others string
	for _, addr := range h.Addrs {
		ours += fmt.Sprintf("%s\t%s\n", addr, h.Name)
	}
	for line := range strings.Lines(string(current)) {
		line = strings.TrimSuffix(line, "\n") + "\n"
		if fields := strings.Fields(line); len(fields) == 2 && fields[1] == h.Name && line[0] != '#' {
			found += line
		} else {
			others += line
		}
	}
	if found == ours {
		return nil, nil
	}
	return &Change{
		Summary: "not as wanted in " + path,
		Diff:    udiff.Unified(path, path, string(current), others+ours),
		Apply: func(context.Context) error {
			return atomicfile.Write(m.Path(path), []byte(others+ours), 0o644)
		},
	}, nil
}
