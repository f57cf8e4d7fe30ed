package resource

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"github.com/nodeward/nodeward/agent/disk"
)

func TestMountWithoutItsSource(t *testing.T) {
	const partitioned = `mkdir -p dev sys/class/block/xvdf; echo 202:80 >sys/class/block/xvdf/dev
		truncate -s 8M dev/xvdf; echo , | sfdisk -q --no-tell-kernel dev/xvdf`
	images := Folder{Path: "/var/lib/containerd", Users: []string{Containerd}}
	array := Mount{Folder: Folder{Path: "/mnt/0"}, Source: disk.Array{}, Binds: []Folder{images}}
	for name, c := range map[string]struct {
		mount   Mount
		machine string
		// claimed says that an earlier boot had the folder on the source.
		claimed bool
		why     error
		waits   bool
	}{
		"an absent volume holds its daemon":  {Mount{Folder: images, Source: disk.Volume("/dev/xvdf")}, "", false, disk.ErrAbsent, true},
		"a foreign volume holds its daemon":  {Mount{Folder: images, Source: disk.Volume("/dev/xvdf")}, partitioned, true, disk.ErrForeign, true},
		"a foreign volume for pods does not": {Mount{Folder: Folder{Path: images.Path}, Source: disk.Volume("/dev/xvdf")}, partitioned, true, ErrSkipped, false},
		"too few disks let the daemons go":   {array, "", true, ErrSkipped, false},
	} {
		t.Run(name, func(t *testing.T) {
			m := &Machine{Root: t.TempDir()}
			t.Chdir(m.Root)
			err := exec.Command("sh", "-ec", c.machine).Run()
			if c.claimed {
				err = errors.Join(err, images.point(m).Claim("/earlier"))
			}
			if err != nil {
				t.Fatal(err)
			}
			change, err := c.mount.Check(t.Context(), m)
			if change != nil {
				err = change.Apply(t.Context())
			}
			if !errors.Is(err, c.why) || errors.Is(err, ErrSkipped) == c.waits {
				t.Errorf("got %v, want %v", err, c.why)
			}
			if _, err := os.Lstat(m.Path(disk.SourceLink(images.Path))); (err == nil) != c.waits {
				t.Errorf("the link that holds the daemon: %v", err)
			}
			if change, _ := c.mount.Check(t.Context(), m); change != nil {
				t.Errorf("a second run would change: %s", change.Summary)
			}
		})
	}
}
