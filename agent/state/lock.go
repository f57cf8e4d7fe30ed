package state

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// ErrLocked says that another process is reconciling this machine.
var ErrLocked = errors.New("another nodeward is at work on this machine")

// Lock keeps other processes from reconciling this machine, until it is closed.
func Lock() (io.Closer, error) {
	if err := os.MkdirAll(RunDir, 0o755); err != nil { // Anyone may reach the socket in it.
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(RunDir, "lock"), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(ErrLocked, file.Close())
	}
	return file, nil
}
