package doctor

import (
	"context"
	"fmt"
	"syscall"
)

// disk uses kubelet's default thresholds for evicting pods.
func (e *exam) disk(context.Context) Result {
	const readOnly = 1 // ST_RDONLY
	for _, path := range []string{"/var/lib/kubelet", "/var/lib/containerd", "/var/log/pods", "/var/lib"} {
		var fs syscall.Statfs_t
		const remedy = "Free some (`du -x` shows what takes it), or launch with a larger volume."
		switch err := syscall.Statfs(path, &fs); {
		case err != nil: // The daemons make their own folders.
		case fs.Flags&readOnly != 0:
			return failed(fmt.Errorf("%s is read-only", path), "Look for the disk's errors in `journalctl -k`, and replace the node.")
		case fs.Bavail*10 < fs.Blocks:
			return failed(fmt.Errorf("%s has %d%% of its space free, and kubelet evicts pods below 10%%", path, fs.Bavail*100/fs.Blocks), remedy)
		case fs.Ffree*20 < fs.Files:
			return failed(fmt.Errorf("%s has %d%% of its inodes free, and kubelet evicts pods below 5%%", path, fs.Ffree*100/fs.Files), remedy)
		}
	}
	return ok("has room")
}
