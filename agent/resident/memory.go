package resident

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/nodeward/nodeward/agent/ballast"
)

const (
	// bootTime is how long speed matters more than size.
	bootTime = 10 * time.Second
	// restingGC trades a little processor time for a small heap.
	restingGC = 40
)

// shrink gives back the memory that only the boot needed.
func shrink(ctx context.Context) {
	select {
	case <-ctx.Done():
		return
	case <-time.After(bootTime):
	}
	ballast.Drop()
	debug.FreeOSMemory()
	debug.SetGCPercent(restingGC)
	debug.FreeOSMemory() // What a sync.Pool holds takes two collections.
}
