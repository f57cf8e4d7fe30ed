package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/bootstrap"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/state"
)

// bootstrapCmd leaves its arguments to package bootstrap, since they follow
// bootstrap.sh's rules and not kong's.
type bootstrapCmd struct {
	Args []string `arg:"" optional:"" help:"The flags of bootstrap.sh, and the cluster's name."`
}

// Help is for the manual page.
func (bootstrapCmd) Help() string {
	return `/etc/eks/bootstrap.sh calls this. "nodeward bootstrap --help" lists the flags.`
}

func (c bootstrapCmd) Run(ctx context.Context) error {
	options, err := bootstrap.Parse(c.Args, os.Getenv)
	if errors.Is(err, bootstrap.ErrHelp) {
		_, err = fmt.Print(bootstrap.Usage)
		return err
	} else if err != nil {
		return err
	}
	for _, flag := range options.Ignored {
		fmt.Fprintln(os.Stderr, bootstrap.Unknown(flag))
	}
	documents, err := options.Documents(os.ReadFile)
	if err != nil {
		return err
	}
	flags := config.Layer{Name: bootstrap.Name, Data: documents}
	if options.DryRun {
		return printConfig(os.Stdout, config.Load([]config.Layer{flags}, config.Options{}), config.Dump)
	}
	if err := needRoot(); err != nil {
		return err
	}
	edits, err := earlierEdits()
	if err != nil {
		return err
	}
	return initialise(ctx, api.Init{Given: slices.Concat([]config.Layer{{Name: source.UserData}}, edits, []config.Layer{flags})})
}

// earlierEdits returns what kubelet's config held before the first call. From
// then on the file is the agent's, and edits to it are an overlay.
func earlierEdits() ([]config.Layer, error) {
	const path = bootstrap.KubeletConfigPath
	store, err := state.Open("")
	if err != nil {
		return nil, err
	}
	if store.State.Files[path] != nil {
		return slices.DeleteFunc(store.State.Given, func(l config.Layer) bool { return l.Name != path }), nil
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return []config.Layer{bootstrap.Edited(content)}, err
}
