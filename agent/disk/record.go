package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/google/uuid"
	"github.com/moby/sys/mountinfo"
)

// records mirrors the tree of mount points, with up to two links for each.
//
// PATH.source leads to what is mounted at PATH. While it exists the point is
// claimed: its mount unit is in force, and so no daemon that uses PATH starts
// without it. While it leads nowhere, the unit fails at once.
//
// PATH.unfinished holds the UUID of an array or file system that is being made
// and has never been mounted at PATH. It is the only licence to overwrite a
// signature, and only one with that UUID.
const records = "/var/lib/nodeward/mounts"

// SourceLink returns the path of the link that claims a mount point.
func SourceLink(path string) string { return records + path + ".source" }

// Claims returns the mount points that are claimed, each with its source.
func Claims(root string) map[string]string {
	claims, top := map[string]string{}, filepath.Join("/", root, records)
	_ = filepath.WalkDir(top, func(link string, _ fs.DirEntry, _ error) error {
		if path, ok := strings.CutSuffix(strings.TrimPrefix(link, top), ".source"); ok {
			claims[path], _ = os.Readlink(link)
		}
		return nil
	})
	return claims
}

// MountPoints maps the serials of disks to where each is mounted, or else to
// where it last was.
func MountPoints(root string, disks []Device) map[string]string {
	points := map[string]string{}
	if len(disks) == 0 {
		return points
	}
	claims := Claims(root)
	mounts, _ := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.FSType != "xfs" || m.Root != "/", false })
	for _, d := range disks {
		serial, number := d.Serial(), d.attribute("dev")
		for _, path := range slices.Sorted(maps.Keys(claims)) {
			if strings.HasSuffix(claims[path], "_"+serial) {
				points[serial] = path
			}
		}
		// The first mount is the disk's own. Later ones are binds for pods.
		if i := slices.IndexFunc(mounts, func(m *mountinfo.Info) bool { return fmt.Sprintf("%d:%d", m.Major, m.Minor) == number }); i >= 0 {
			points[serial] = mounts[i].Mountpoint
		}
	}
	return points
}

func (p Point) sourceLink() string { return filepath.Join("/", p.Root, SourceLink(p.Path)) }
func (p Point) unfinishedLink() string {
	return filepath.Join("/", p.Root, records, p.Path+".unfinished")
}

func (p Point) source() string {
	target, _ := os.Readlink(p.sourceLink())
	return target
}

// Claimed reports whether the point's mount unit is in force.
func (p Point) Claimed() bool { return p.source() != "" }

// Claim puts the point's mount unit in force, with a folder or a device.
func (p Point) Claim(source string) error { return setLink(p.sourceLink(), source) }

// Release lets the daemons use the folder that is on the root volume.
func (p Point) Release() error { return removeLink(p.sourceLink()) }

func (p Point) halfMade(s signature) bool {
	id, _ := os.Readlink(p.unfinishedLink())
	return id != "" && id == s.uuid
}

// begin returns the UUID to make things with. It stays the same until finish,
// so that the remains of every attempt are recognised.
func (p Point) begin() (string, error) {
	if id, err := os.Readlink(p.unfinishedLink()); err == nil {
		return id, nil
	}
	id := uuid.NewString()
	return id, setLink(p.unfinishedLink(), id)
}

func (p Point) finish() error { return removeLink(p.unfinishedLink()) }

// setLink is atomic, and returns once a power cut would not undo it.
func setLink(link, target string) error {
	if old, _ := os.Readlink(link); old == target {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		return err
	}
	if err := renameio.Symlink(target, link); err != nil {
		return err
	}
	return flush(filepath.Dir(link), (*os.File).Sync)
}

func removeLink(link string) error {
	if err := os.Remove(link); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return flush(filepath.Dir(link), (*os.File).Sync)
}

func flush(path string, sync func(*os.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(sync(file), file.Close())
}
