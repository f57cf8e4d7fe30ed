package main

import (
	"context"
	"errors"
	"time"

	"github.com/alecthomas/kong"

	"github.com/nodeward/nodeward/agent"
	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/view"
)

// maxWait frees a boot in which cloud-init waits for a unit that waits for the node.
const maxWait = 15 * time.Minute

type statusCmd struct {
	output
	Wait bool `help:"Wait until containerd and kubelet serve, and then exit 0, also on a degraded node. Gives up after 15 minutes outside a warm pool."`
}

func (statusCmd) Help() string {
	return `Anyone may ask. The state is ready, waiting, degraded or failed. The exit code is 0 for ready, 1 for any other state, and 2 if the agent is not running.

Examples:

    nodeward status
    nodeward status --json | jq -r .state`
}

func (c statusCmd) Run(ctx context.Context, k *kong.Context) error {
	status, err := client.Status(ctx)
	for began := time.Now(); c.Wait && !status.Serving() && ctx.Err() == nil; status, err = client.Status(ctx) {
		if status.Reason == agent.ForWarmPool {
			began = time.Now().Add(-time.Minute) // That may take days.
		} else if time.Since(began) > maxWait {
			break
		}
		time.Sleep(min(10*time.Millisecond+time.Since(began)/20, time.Second))
	}
	if errors.Is(err, api.ErrNotRunning) && c.JSON {
		_ = show(c.output, api.Status{State: api.Failed, Reason: err.Error(), Time: time.Now(), Version: release()}, nil) // The error below says it too.
	}
	if err != nil {
		return unreadableError{err}
	}
	if err := show(c.output, status, view.Screen.Status); err != nil {
		return err
	}
	if status.State != api.Ready && (!c.Wait || !status.Serving()) {
		k.Exit(1)
	}
	return nil
}
