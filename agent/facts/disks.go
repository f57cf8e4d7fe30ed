package facts

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeward/nodeward/agent/disk"
)

// Disks are the block devices that config may use. What they hold is no fact,
// since set-up changes it: the resources read that themselves.
type Disks struct {
	// InstanceStore has the disks' serials, in the order that the Mount strategy
	// numbers them. A disk keeps its number, so one that is lost leaves a gap.
	InstanceStore []string `json:"instanceStore,omitempty"`
	// Fstab has the mount points of /etc/fstab, which are the user's.
	Fstab []string `json:"fstab,omitempty"`
}

// GatherDisks reads the disks of the machine at root. It runs no program.
func GatherDisks(ctx context.Context, root string) (Disks, error) {
	devices, err := disk.InstanceStore(ctx, root)
	if err != nil {
		return Disks{}, fmt.Errorf("looking for instance store disks: %w", err)
	}
	var serials []string
	for _, d := range devices {
		serials = append(serials, d.Serial())
	}
	fstab, _ := os.ReadFile(filepath.Join("/", root, "etc/fstab")) // Without one, nothing is the user's.
	return Disks{InstanceStore: numberDisks(serials, disk.MountPoints(root, devices)), Fstab: fstabMountPoints(string(fstab))}, nil
}

// numberDisks orders serials by the numbers that their mount points end in. The
// others take the free numbers in turn, so mounting one renumbers none.
func numberDisks(serials []string, mountPoints map[string]string) []string {
	const mostDisks = 64
	var numbered [mostDisks]string
	var rest []string
	for _, serial := range serials {
		if n, _ := strconv.Atoi(filepath.Base(mountPoints[serial])); n >= 1 && n <= mostDisks && numbered[n-1] == "" {
			numbered[n-1] = serial
		} else {
			rest = append(rest, serial)
		}
	}
	var ordered []string
	for i, serial := range numbered {
		if serial == "" && len(rest) > 0 {
			numbered[i], rest = rest[0], rest[1:]
		}
		if numbered[i] != "" {
			ordered = numbered[:i+1]
		}
	}
	return slices.Clone(ordered)
}

func fstabMountPoints(fstab string) (paths []string) {
	for line := range strings.Lines(fstab) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0][0] != '#' && filepath.IsAbs(fields[1]) {
			paths = append(paths, filepath.Clean(strings.ReplaceAll(fields[1], `\040`, " ")))
		}
	}
	return paths
}
