package main

import (
	"context"

	"github.com/alecthomas/kong"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/view"
)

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
