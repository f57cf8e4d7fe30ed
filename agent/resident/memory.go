package resident

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/nodeward/nodeward/agent/ballast"
)

const (
	// bootTime is how long speed matters more than size.
	bootTime = 10 * time.Second
	// bootHeap is where the collector, which is lax until then, gets busy all the same.
	bootHeap = 64 << 20
	// restingGC trades a little processor time for a small heap.
	restingGC = 25
)

// shrink gives back the memory that only the boot needed.
func shrink(ctx context.Context) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(bootHeap))
	select {
	case <-ctx.Done():
		return
	case <-time.After(bootTime):
	}
	runtime.GOMAXPROCS(1) // Each processor has caches of its own, and an instance may have hundreds.
	ballast.Drop()
	debug.FreeOSMemory()
	debug.SetGCPercent(restingGC)
	debug.FreeOSMemory() // What a sync.Pool holds takes two collections.
	unmapCode()
}

// unmapCode lets go of the program's code, of which a boot runs far more than a
// node at rest. It stays in the page cache, and what runs again is mapped again.
func unmapCode() {
	self, _ := procfs.Self()
	mappings, _ := self.ProcMaps() // Without them the agent is only larger.
	for _, m := range mappings {
		if m.Inode != 0 && m.Perms.Execute && !m.Perms.Write {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.StartAddr, m.EndAddr-m.StartAddr, unix.MADV_DONTNEED)
		}
	}
}
