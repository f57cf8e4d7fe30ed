package disk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// A Point is a folder that something is to be mounted on.
type Point struct {
	// Root is prefixed to every path. It is empty on a node.
	Root, Path string
}

func (p Point) dir() string { return filepath.Join("/", p.Root, p.Path) }

// Mounted reports whether anything is mounted at the point.
func (p Point) Mounted() bool {
	mounted, _ := mountinfo.Mounted(p.dir())
	return mounted
}

// Device returns the block device that is mounted at the point.
func (p Point) Device() (Device, bool) {
	var stat unix.Stat_t
	if unix.Stat(p.dir(), &stat) != nil || !p.Mounted() {
		return Device{}, false
	}
	return resolve(p.Root, fmt.Sprintf("/sys/dev/block/%d:%d", unix.Major(stat.Dev), unix.Minor(stat.Dev)))
}

// Shows reports whether the point and path are one folder.
func (p Point) Shows(path string) bool {
	a, _ := os.Stat(p.dir())
	b, _ := os.Stat(filepath.Join("/", p.Root, path))
	return os.SameFile(a, b)
}

// Empty reports whether a mount would hide nothing.
func (p Point) Empty() bool {
	entries, _ := os.ReadDir(p.dir())
	return len(entries) == 0
}

// Covers reports whether a mount would hide other mounts.
func (p Point) Covers() bool {
	mounts, _ := mountinfo.GetMounts(mountinfo.PrefixFilter(p.dir()))
	return len(mounts) > 0
}

// Redirected reports whether there is a symbolic link on the way to the point.
// systemd refuses to mount there.
func (p Point) Redirected() bool {
	for path := p.Path; path != "/"; path = filepath.Dir(path) {
		if _, err := os.Readlink(filepath.Join("/", p.Root, path)); err == nil {
			return true
		}
	}
	return false
}

// Survey finds out what it takes to have source at the point. It changes
// nothing, and runs no program when all is well.
func (p Point) Survey(ctx context.Context, source Source) (Survey, error) {
	if p.Redirected() {
		return Survey{}, fmt.Errorf("%w: there is a symbolic link in the path %s: give the real one", ErrUnusable, p.Path)
	}
	if _, err := os.Stat(p.dir()); errors.Is(err, unix.EIO) {
		return Survey{}, fmt.Errorf("the file system at %s has failed: see dmesg, and reboot or replace the instance", p.Path)
	}
	if !p.Mounted() {
		return source.survey(ctx, p)
	}
	if d, ok := p.Device(); ok {
		if survey, ok := source.accept(ctx, d); ok {
			survey.Mounted, survey.device = true, d
			return survey, nil
		}
	}
	return Survey{}, fmt.Errorf("%w: something other than the %s is mounted at %s", ErrUnusable, source, p.Path)
}

// Settled reports whether the surveyed source is mounted, and claimed so that
// systemd can mount it again.
func (p Point) Settled(s Survey) bool {
	d, ok := resolve(p.Root, p.source())
	return s.Mounted && ok && d == s.device
}
