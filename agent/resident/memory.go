package resident

import (
	"context"
	"runtime/debug"
	"time"
)

const (
	// bootTime is how long the agent runs with the unit's GOGC, which spares the
	// boot all garbage collection.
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
	debug.SetGCPercent(restingGC)
	debug.FreeOSMemory()
	debug.FreeOSMemory() // What a sync.Pool holds takes two collections.
}
