package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/alecthomas/kong"

	"github.com/nodeward/nodeward/agent"
	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/view"
)

// output is the flag that every command for seeing has.
type output struct {
	JSON bool `help:"Print JSON."`
}

func show[T any](o output, value T, text func(view.Screen, T)) error {
	if !o.JSON {
		text(view.Screen{Out: os.Stdout, Colour: colour(os.Stdout), Now: time.Now()}, value)
		return nil
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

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

type historyCmd struct{ output }

func (historyCmd) Help() string {
	return `Anyone may ask. The last 20 changes are kept. The exit code is 2 if the agent is not running.

Example:

    nodeward history --json | jq '.[] | select(.error)'`
}

func (c historyCmd) Run(ctx context.Context) error {
	history, err := client.History(ctx)
	if err != nil {
		return unreadableError{err}
	}
	return show(c.output, history, view.Screen.History)
}

type diffCmd struct {
	output
	Files        []string `arg:"" optional:"" name:"candidate" help:"A file, a folder or -, laid over the node's config as one more drop-in."`
	ConfigSource []string `short:"c" placeholder:"URI" help:"A candidate, as a path or URI."`
}

func (diffCmd) Help() string {
	return `With no candidate, shows drift and any change that is waiting. Nothing is applied. As for diff(1), the exit code is 0 if nothing would change, 1 if something would, and 2 for trouble, such as a candidate that would be refused.

Examples:

    nodeward diff
    nodeward diff 50-max-pods.yaml`
}

func (c diffCmd) Run(ctx context.Context, k *kong.Context) error {
	var request api.Diff
	for _, uri := range append(c.ConfigSource, c.Files...) {
		layers, err := source.Read(ctx, cloud.New(""), uri)
		if err != nil {
			return unreadableError{err}
		}
		request.Candidate = append(request.Candidate, layers...)
	}
	differences, err := client.Diff(ctx, request)
	if err != nil {
		return unreadableError{err}
	}
	if err := show(c.output, differences, view.Screen.Diff); err != nil {
		return err
	}
	if len(differences.Changes)+len(differences.Restarts) > 0 {
		k.Exit(1)
	}
	return nil
}
