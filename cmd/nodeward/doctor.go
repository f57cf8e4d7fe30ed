package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/doctor"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/install"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/state"
	"github.com/nodeward/nodeward/agent/systemd"
	"github.com/nodeward/nodeward/agent/view"
)

type doctorCmd struct {
	output
	ConfigSource []string `short:"c" sep:"none" placeholder:"URI" help:"On a node that has had no config yet, read this in place of user data."`
}

func (doctorCmd) Help() string {
	return `Follows the chain from the metadata service to the disk, and gives the first cause and its remedy. It changes nothing, and needs root but no running agent. The exit code is 0 if nothing is wrong, 1 with a finding, and 2 if it could not look.

Examples:

    nodeward doctor
    nodeward doctor --json | jq -r .finding.check`
}

func (c doctorCmd) Run(ctx context.Context, k *kong.Context) error {
	if err := needRoot(); err != nil {
		return unreadableError{err}
	}
	install.LoadEnvironment(true)
	if len(c.ConfigSource) == 0 {
		c.ConfigSource = install.Sources()
	}
	store, _ := state.Open("") // Without it there is only more to ask for.
	patient := doctor.Patient{Cloud: cloud.New(""), Systemd: &systemd.Client{}, Facts: store.State.Facts}
	defer patient.Systemd.Close()
	patient.Load = func(ctx context.Context, host facts.Host) (config.Result, error) {
		layers, err := source.ReadNode(ctx, patient.Cloud, store.State.Given, c.ConfigSource)
		return config.Load(layers, config.Options{Kubelet: host.Kubelet}), err
	}
	if target, err := state.InEffect(""); err == nil {
		patient.Running, patient.Facts.Lookups = &target.Config, target.Lookups
		patient.Cloud.SetEnvironment(target.Config.AgentEnvironment())
	}
	asking, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if status, err := client.Status(asking); err == nil {
		patient.Status = &status
		if len(status.Sources) > 0 && slices.Equal(c.ConfigSource, []string{source.UserData}) {
			c.ConfigSource[0] = status.Sources[0].URI // The agent may have been given another.
		}
	}

	report := doctor.Examine(ctx, patient)
	if err := ctx.Err(); err != nil {
		return unreadableError{err}
	}
	if err := show(c.output, report, func(s view.Screen, r doctor.Report) { fmt.Fprint(s.Out, r) }); err != nil {
		return err
	}
	if report.Finding != nil {
		k.Exit(1)
	}
	return nil
}
