package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/term"

	"github.com/nodeward/nodeward/agent/bundle"
	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/install"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/state"
)

type bundleCmd struct {
	Output  string `short:"o" placeholder:"FILE" help:"A new file, or - for standard output. Default: nodeward-HOST-TIME.tar.gz."`
	MaxSize uint16 `default:"32" placeholder:"MIB" help:"The most that it may unpack to, in MiB. Default: 32. Journals keep their ends."`
}

func (bundleCmd) Help() string {
	return `Collects doctor's report, status, config files, journals, disks and routes, and prints the archive's name. Secrets are hidden, and user data and pods' logs left out. It needs root but no running agent.

Examples:

    nodeward bundle
    ssh node sudo nodeward bundle -o - > node.tar.gz`
}

func (c bundleCmd) Run(ctx context.Context) error {
	if err := needRoot(); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	host, _ := os.Hostname()
	name := "nodeward-" + host + "-" + time.Now().UTC().Format("20060102T150405Z")
	write := func(file *os.File) error {
		return bundle.Write(ctx, file, name, bundle.Node(self), knownSecrets(ctx), int(c.MaxSize)<<20)
	}
	if c.Output == "-" {
		if term.IsTerminal(int(os.Stdout.Fd())) {
			return errors.New("the archive is not text: send it to a file or a pipe")
		}
		return write(os.Stdout)
	}
	path := cmp.Or(c.Output, name+".tar.gz")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return errors.Join(fmt.Errorf("writing %s: %w", path, err), os.Remove(path))
	}
	_, err = fmt.Println(path)
	return err
}

// knownSecrets are those of the sources and of every stored generation: a
// journal can be older than the config.
func knownSecrets(ctx context.Context) []string {
	install.LoadEnvironment(true)
	store, _ := state.Open("") // What cannot be read is left to the bundle's own patterns.
	layers, _ := source.ReadNode(ctx, cloud.New(""), store.State.Given, install.Sources())
	loaded := config.Load(layers, config.Options{})
	secrets := config.Sensitive(loaded.Config)
	for _, generation := range append(store.State.History, state.Generation{Number: store.State.NextNumber()}) {
		target, _ := store.Target(generation.Number)
		secrets = slices.AppendSeq(append(secrets, config.Sensitive(target.Config)...), maps.Values(target.Lookups.Secrets))
	}
	return secrets
}
