package disk

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// Booting reports whether the kernel is so young that a device which is absent
// may simply be late.
func Booting() bool {
	var uptime unix.Timespec
	return unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) == nil && time.Duration(uptime.Nano()) < 2*time.Minute
}

var errSlow = errors.New("still not done after 30 s")

// await waits for the kernel or udev to finish something that takes moments.
func await(ctx context.Context, done func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second, errSlow)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}
