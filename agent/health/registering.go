package health

import (
	"context"
	"os"
	"time"
)

// AwaitRegistering returns when a kubelet that is starting is about to register
// its Node: at once for one that runs, and after two seconds at the latest.
//
// A Node is not Ready until kubelet has published its CSINode, which needs the Node.
// kubelet tries that 0, 10, 60 and 310 ms after it first reaches the API server, and
// then ever more seldom, but registers only 100 ms after its container manager has
// started. So a token that comes before then makes the Node Ready later.
func AwaitRegistering(ctx context.Context) { awaitRegistering(ctx, devicePluginSocket) }

func awaitRegistering(ctx context.Context, socket string) {
	const patience, lead, poll = 2 * time.Second, 35 * time.Millisecond, 5 * time.Millisecond
	for began := time.Now(); time.Since(began) < patience && !listens(ctx, socket) && ctx.Err() == nil; {
		time.Sleep(poll)
	}
	if info, err := os.Stat(socket); err == nil {
		time.Sleep(min(lead, time.Until(info.ModTime().Add(lead))))
	}
}
