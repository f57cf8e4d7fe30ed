package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// notReady is a source that leads nowhere.
const notReady = "/dev/disk/by-id/not-ready"

// Hold claims the point before its source is ready, which keeps its daemons
// from starting.
func (p Point) Hold() error { return p.Claim(notReady) }

// Prepare does what the survey calls for, and claims the point for the result.
// A new file system starts with a copy of what is in the folder: outside runs
// the command for that, with the right to mount.
//
// It may be cut off anywhere. Nothing is mounted at the point until finish, and
// until then the next survey starts over.
func (p Point) Prepare(ctx context.Context, s Survey, outside func(args ...string) error) (err error) {
	var uuid string
	if s.Format {
		if p.Root == "" {
			go loadXFS()
		}
		if uuid, err = p.begin(); err != nil {
			return err
		}
	}
	if s.assemble != nil {
		if s.device, err = s.assemble(ctx, uuid); err != nil {
			return err
		}
		if !s.Format { // Only now can one see what the array holds.
			if s, err = surveyDevice(ctx, p, s.device, signature.isXFS); err != nil {
				return err
			}
			return p.Prepare(ctx, s, outside)
		}
	}
	if s.Format {
		if err := p.format(ctx, s, uuid, outside); err != nil {
			return err
		}
	}
	if err := p.finish(); err != nil {
		return err
	}
	name, err := s.device.stableName(ctx)
	if err != nil {
		return err
	}
	return p.Claim(name)
}

// loadXFS has the kernel load the module now, which the mount would otherwise wait for.
func loadXFS() {
	if fd, err := unix.Fsopen("xfs", unix.FSOPEN_CLOEXEC); err == nil {
		_ = unix.Close(fd) // Nothing was mounted.
	}
}

func (p Point) format(ctx context.Context, s Survey, uuid string, outside func(args ...string) error) error {
	// -K: EC2's disks come trimmed. su: an array's stripe is too wide for the log.
	mkfs := []string{"mkfs.xfs", "-q", "-K", "-l", "su=32k", "-L", label, "-m", "uuid=" + uuid}
	if _, err := run(ctx, slices.Concat(mkfs, s.mkfs, []string{s.device.path()})...); err != nil || p.Empty() {
		return err
	}
	// The mount is private to the command, and ends with it.
	const fill = `mkdir -p "$3"; mount -t xfs "$1" "$3"; cp --archive --one-file-system --no-target-directory "$2" "$3"; umount "$3"`
	return outside("/usr/bin/unshare", "--mount", "sh", "-ec", fill, "fill", s.device.path(), p.dir(), "/run/nodeward/fill")
}

// CopyTo copies what is in the folder to path, unless path exists. The copy
// gets that name only once it is whole and on disk. The original stays.
func (p Point) CopyTo(ctx context.Context, path string) error {
	whole := filepath.Join("/", p.Root, path)
	if _, err := os.Stat(whole); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	partial := filepath.Join(filepath.Dir(whole), "."+filepath.Base(whole)+".partial")
	if err := errors.Join(os.RemoveAll(partial), os.MkdirAll(p.dir(), 0o755)); err != nil {
		return err
	}
	if _, err := run(ctx, "cp", "--archive", "--one-file-system", "--no-target-directory", p.dir(), partial); err != nil {
		return fmt.Errorf("copying %s: %w", p.Path, err)
	}
	if err := flush(partial, func(dir *os.File) error { return unix.Syncfs(int(dir.Fd())) }); err != nil {
		return err
	}
	return os.Rename(partial, whole)
}
