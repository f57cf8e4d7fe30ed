package main

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/nodeward/nodeward/agent"
	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/install"
	"github.com/nodeward/nodeward/agent/source"
)

type configCmd struct {
	Check  configCheckCmd  `cmd:"" help:"Report every fault in a config."`
	Dump   configDumpCmd   `cmd:"" help:"Print the merged config, with secrets hidden."`
	Schema configSchemaCmd `cmd:"" help:"Print a JSON Schema of both kinds of document, for editors."`
}

// configInput is the flags that say which config to load, and for what.
type configInput struct {
	Files          []string       `arg:"" optional:"" name:"source" help:"A file, a folder of drop-ins, - for standard input, or a URI. Later ones win. Default: this instance's user data and drop-ins."`
	ConfigSource   []string       `short:"c" placeholder:"URI" help:"A source, read before the arguments: a path, file://, imds://user-data, s3:// or ssm://."`
	KubeletVersion config.Version `placeholder:"1.34" help:"The release of kubelet to check for. Default: admit what any of 1.30 to 1.37 takes."`
	Fragment       bool           `help:"Do not ask for the cluster's details, which a provisioner will add."`
	Profile        string         `placeholder:"NAME" help:"Lay this profile over the rest, as the tag nodeward:profile does."`
}

func (in configInput) read(ctx context.Context) (layers []config.Layer, err error) {
	uris := append(in.ConfigSource, in.Files...)
	named := len(uris) > 0
	if !named {
		uris = append(install.Sources(), agent.DropIns)
	}
	client := cloud.New("")
	for _, uri := range uris {
		read, err := source.Read(ctx, client, uri)
		if err != nil && (named || !errors.Is(err, fs.ErrNotExist)) {
			return nil, unreadableError{err}
		}
		layers = append(layers, read...)
	}
	return layers, nil
}

func (in configInput) load(layers []config.Layer) config.Result {
	return config.Load(layers, in.options())
}

func (in configInput) options() config.Options {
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
