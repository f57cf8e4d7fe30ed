package main

import (
	"context"

	"github.com/nodeward/nodeward/agent/view"
)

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
