package disk

import (
	"time"

	"golang.org/x/sys/unix"
)

// Booting reports whether the kernel is so young that a device which is absent
// may simply be late.
func Booting() bool {
	var uptime unix.Timespec
	return unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) == nil && time.Duration(uptime.Nano()) < 2*time.Minute
}
