package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/nodeward/nodeward/agent/api"
)

const client = api.Client(api.Socket)

func say(message string, err error) error {
	if err == nil {
		_, err = fmt.Println(message)
	}
	return err
}

type reconcileCmd struct {
	Retry bool `help:"Also try config again that was rolled back."`
}

func (reconcileCmd) Help() string {
	return `Does not wait for this node's turn at a shared change, and ends any back-off from a contested file. It returns when a change is committed or rolled back. The exit code is 1 if config is refused or rolled back, a source cannot be read, or a daemon fails. "systemctl reload nodeward" does the same.

Example:

    cp 50-max-pods.yaml /etc/eks/nodeadm.d/ && nodeward reconcile`
}

func (c reconcileCmd) Run(ctx context.Context) error {
	return say(client.Reconcile(ctx, api.Reconcile(c)))
}

type rollbackCmd struct {
	Generation int `arg:"" optional:"" help:"A number from \"nodeward history\". Default: the good one before the present."`
}

func (rollbackCmd) Help() string {
	return `The rollback is a change like any other, and is itself rolled back if it fails. What the sources say now is set aside until they change, or until "nodeward reconcile --retry".

Examples:

    nodeward rollback
    nodeward rollback 3`
}

func (c rollbackCmd) Run(ctx context.Context) error {
	return say(client.Rollback(ctx, api.Rollback(c)))
}

type pauseCmd struct {
	Duration time.Duration `arg:"" help:"How long, such as 30m. At most 24h; a reboot ends it too."`
}

func (pauseCmd) Help() string {
	return `Drift is still reported. When the pause ends it is repaired, unless it was adopted.

Example:

    nodeward pause 30m`
}

func (c pauseCmd) Run(ctx context.Context) error { return say(client.Pause(ctx, api.Pause(c))) }

type resumeCmd struct{}

func (resumeCmd) Run(ctx context.Context) error { return say(client.Pause(ctx, api.Pause{})) }

type adoptCmd struct {
	Path string `arg:"" help:"A file that nodeward manages."`
	Undo bool   `help:"Drop the file's adopted edits, a boot script's among them."`
}

func (adoptCmd) Help() string {
	return `The keys that differ are kept on this instance, over reboots, until config changes the same keys. Pause first, or the edit is repaired before it can be adopted.

Example:

    nodeward pause 10m
    vi /etc/kubernetes/kubelet/config.json
    nodeward adopt /etc/kubernetes/kubelet/config.json
    nodeward resume`
}

func (c adoptCmd) Run(ctx context.Context) (err error) {
	if c.Path, err = filepath.Abs(c.Path); err != nil {
		return err
	}
	return say(client.Adopt(ctx, api.Adopt(c)))
}
