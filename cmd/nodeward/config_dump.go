package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/nodeward/nodeward/agent/config"
)

type configDumpCmd struct {
	configInput
	JSON         bool   `help:"Print each document as JSON, not YAML. This is the default under the name nodeadm."`
	ConfigOutput string `short:"o" placeholder:"FILE" help:"Write to this file, not to standard output."`
	ConfigCache  string `placeholder:"FILE" help:"Read this file, as written by init, if the sources hold no document."`
}

func (configDumpCmd) Help() string {
	return `Prints what a node would boot with: a NodeConfig and, if there is more to say, an AgentConfig. Faults go to standard error. The exit code is 1 if a node would not boot, and 2 if a source cannot be read.

Examples:

    nodeward config dump user-data.mime drop-ins/
    nodeward config dump --json | jq -r .spec.cluster.name`
}

func (c configDumpCmd) Run(ctx context.Context) error {
	layers, err := c.read(ctx)
	if err != nil {
		return err
	}
	result := c.load(layers)
	if !result.Documents && c.ConfigCache != "" {
		if cached, err := (&configInput{Files: []string{c.ConfigCache}}).read(ctx); err == nil {
			result = c.load(cached)
		}
	}
	dump := config.Dump
	if c.JSON || filepath.Base(os.Args[0]) == "nodeadm" {
		dump = config.DumpJSON
	}
	if c.ConfigOutput == "" {
		return printConfig(os.Stdout, result, dump)
	}
	var out bytes.Buffer
	if err := printConfig(&out, result, dump); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.ConfigOutput), 0o755); err != nil {
		return err
	}
	return os.WriteFile(c.ConfigOutput, out.Bytes(), 0o644)
}

// printConfig writes a config that would boot, less its secrets. Faults go to standard error.
func printConfig(w io.Writer, result config.Result, dump func(config.Config) ([]byte, error)) error {
	if err := admit(result.Faults); err != nil {
		return err
	}
	data, err := dump(config.Redacted(result.Config))
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}
