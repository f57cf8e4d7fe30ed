package resource

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// maxFileSize bounds what is read from a managed path.
const maxFileSize = 16 << 20

// OnDisk is what a path holds.
type OnDisk struct {
	Exists   bool
	Mode     fs.FileMode
	UID, GID int
	// Link is the target, if the path is a symbolic link.
	Link string
	// Content is what a reader would get, through a link too. It is nil when
	// there is none to get, or too much.
	Content []byte
	// Changed is the last time that the path, or for a missing one its folder,
	// changed in any way.
	Changed time.Time
}

// Inspect looks at a path. It never blocks on a pipe or reads a device.
func (m *Machine) Inspect(path string) (OnDisk, error) {
	path = m.Path(path)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		if dir, err := os.Stat(filepath.Dir(path)); err == nil {
			return OnDisk{Changed: changeTime(dir)}, nil
		}
		return OnDisk{}, nil
	} else if err != nil {
		return OnDisk{}, err
	}
	stat, _ := info.Sys().(*syscall.Stat_t)
	found := OnDisk{Exists: true, Mode: info.Mode(), UID: int(stat.Uid), GID: int(stat.Gid), Changed: changeTime(info)}
	if info.Mode().Type() == fs.ModeSymlink {
		if found.Link, err = os.Readlink(path); err != nil {
			return found, err
		}
		if info, err = os.Stat(path); err != nil {
			return found, nil // A dangling link has no content.
		}
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return found, nil
	}
	if held := m.withheld.Load(); held != nil {
		if same, err := held.Stat(); err == nil && os.SameFile(same, info) {
			found.Content, err = io.ReadAll(io.NewSectionReader(held, 0, maxFileSize))
			return found, err
		}
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return found, err
	}
	defer file.Close()
	found.Content, err = io.ReadAll(io.LimitReader(file, maxFileSize))
	return found, err
}

func changeTime(info fs.FileInfo) time.Time {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return time.Unix(stat.Ctim.Unix())
}
