package main

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/install"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/state"
)

type configCmd struct {
	Check  configCheckCmd  `cmd:"" help:"Report every fault in a config."`
	Dump   configDumpCmd   `cmd:"" help:"Print the merged config, with secrets hidden."`
	Schema configSchemaCmd `cmd:"" help:"Print a JSON Schema of both kinds of document, for editors."`
}

// configInput is the flags that say which config to load, and for what.
type configInput struct {
	Files          []string       `arg:"" optional:"" name:"source" help:"A file, a folder of drop-ins, - for standard input, or a URI. Later ones win. Default: all of this node's."`
	ConfigSource   []string       `short:"c" placeholder:"URI" help:"A source, read before the arguments: a path, file://, imds://user-data, s3:// or ssm://."`
	KubeletVersion config.Version `placeholder:"1.34" help:"The release of kubelet to check for. Default: this node's if no source is named, else admit what any of 1.30 to 1.37 takes."`
	Fragment       bool           `help:"Do not ask for the cluster's details, which a provisioner will add."`
	Profile        string         `placeholder:"NAME" help:"Lay this profile over the rest, as the tag nodeward:profile does."`
}

// read returns the layers of the named sources. With none it takes this node's,
// and then its release of kubelet too.
func (in *configInput) read(ctx context.Context) (layers []config.Layer, err error) {
	aws, uris := cloud.New(""), slices.Concat(in.ConfigSource, in.Files)
	if len(uris) == 0 {
		store, _ := state.Open("") // Only root can read it.
		in.KubeletVersion = cmp.Or(in.KubeletVersion, store.State.Facts.Host.Kubelet)
		if layers, err = source.ReadNode(ctx, aws, store.State.Given, install.Sources()); err != nil {
			return nil, unreadableError{err}
		}
	}
	for _, uri := range uris {
		read, err := source.Read(ctx, aws, uri)
		if err != nil {
			return nil, unreadableError{err}
		}
		layers = append(layers, read...)
	}
	return layers, nil
}

func (in *configInput) load(layers []config.Layer) config.Result {
	return config.Load(layers, in.options())
}

func (in *configInput) options() config.Options {
	return config.Options{Kubelet: in.KubeletVersion, Fragment: in.Fragment, Profile: in.Profile}
}

// unreadableError tells a config that could not be checked from one that is wrong.
type unreadableError struct{ error }

func (unreadableError) ExitCode() int { return 2 }

type configSchemaCmd struct{}

func (configSchemaCmd) Help() string {
	return `Save the schema, and name it on the first line of a document:

    nodeward config schema > nodeward.schema.json
    # yaml-language-server: $schema=nodeward.schema.json`
}

func (configSchemaCmd) Run() error {
	_, err := os.Stdout.Write(config.Schema())
	return err
}
