package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nodeward/nodeward/agent/disk"
)

// Mounts calls wake when one of nodeward's mounts comes or goes, and when a
// device appears. It returns when ctx ends.
func Mounts(ctx context.Context, wake func()) error {
	if err := mounts(ctx, wake); err != nil {
		return fmt.Errorf("watching mounts: %w", err)
	}
	return nil
}

func mounts(ctx context.Context, wake func()) error {
	// Not os.Open: the runtime's poller would take the table's events.
	table, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(table)
	devices, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return err
	}
	defer unix.Close(devices)
	if _, err := unix.InotifyAddWatch(devices, "/dev", unix.IN_CREATE); err != nil {
		return err
	}
	ended, end, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ended.Close()
	defer end.Close()
	defer context.AfterFunc(ctx, func() { _ = end.Close() })()

	fds := []unix.PollFd{{Fd: int32(devices), Events: unix.POLLIN}, {Fd: int32(table), Events: unix.POLLPRI}, {Fd: int32(ended.Fd())}}
	for known, events := claimedMounts(), make([]byte, 4096); ; {
		if _, err := unix.Poll(fds, -1); err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		select { // Pods mount in bursts, and one look will do for a burst.
		case <-ctx.Done():
			return nil
		case <-time.After(200 * time.Millisecond):
		}
		n, _ := unix.Read(devices, events)
		if now := claimedMounts(); n > 0 || !maps.Equal(now, known) {
			known = now
			wake()
		}
	}
}

// claimedMounts looks at a few paths, not at the table, which pods make long.
func claimedMounts() map[string]bool {
	mounted := map[string]bool{}
	for path := range disk.Claims("") {
		mounted[path] = disk.Point{Path: path}.Mounted()
	}
	return mounted
}
