package main

import (
	"fmt"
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

func (c configDumpCmd) Run() error {
	layers, err := c.read()
	if err != nil {
		return err
	}
	result := c.load(layers)
	if !result.Documents && c.ConfigCache != "" {
		if cached, err := (configInput{Files: []string{c.ConfigCache}}).read(); err == nil {
			result = c.load(cached)
		}
	}
	for _, fault := range result.Faults {
		fmt.Fprintln(os.Stderr, fault.Error())
	}
	if len(result.Faults.Fatal()) > 0 {
		return verdict(result.Faults)
	}
	dump := config.Dump
	if c.JSON || filepath.Base(os.Args[0]) == "nodeadm" {
		dump = config.DumpJSON
	}
	data, err := dump(config.Redacted(result.Config))
	if err != nil {
		return err
	}
	if c.ConfigOutput == "" {
		_, err = os.Stdout.Write(data)
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.ConfigOutput), 0o755); err != nil {
		return err
	}
	return os.WriteFile(c.ConfigOutput, data, 0o644)
}
