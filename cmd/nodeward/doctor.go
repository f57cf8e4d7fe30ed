package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/nodeward/nodeward/agent"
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
		return loadUnapplied(ctx, patient.Cloud, store.State.Given, c.ConfigSource, host)
	}
	if target, err := state.InEffect(""); err == nil {
		patient.Running, patient.Facts.Lookups = &target.Config, target.Lookups
		patient.Cloud.SetEnvironment(agent.Environment(target.Config))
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

// loadUnapplied reads, once and with no profile, the sources that the agent would.
func loadUnapplied(ctx context.Context, aws *cloud.Client, given []config.Layer, uris []string, host facts.Host) (result config.Result, err error) {
	read := func(uris ...string) (layers []config.Layer) {
		for _, uri := range uris {
			found, readErr := source.Read(ctx, aws, uri)
			if uri != agent.DropIns || !errors.Is(readErr, fs.ErrNotExist) {
				layers, err = append(layers, found...), errors.Join(err, readErr)
			}
		}
		return layers
	}
	load := func(layers ...[]config.Layer) {
		result = config.Load(slices.Concat(layers...), config.Options{Kubelet: host.Kubelet, Containerd: host.Containerd})
		aws.SetEnvironment(agent.Environment(result.Config))
	}
	var base []config.Layer
	for _, layer := range given {
		if layer.Data == nil { // It stands for the source that it names.
			base = append(base, read(layer.Name)...)
		} else {
			base = append(base, layer)
		}
	}
	if len(given) == 0 {
		base = read(uris...)
	}
	dropIns := read(agent.DropIns)
	load(base, dropIns)
	load(base, read(result.Config.Agent.Sources...), dropIns)
	return result, err
}
