package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent"
	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/atomicfile"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/state"
)

// initTimeout is about as long as nodeadm keeps trying.
const initTimeout = 10 * time.Minute

type initCmd struct {
	Skip         []string `short:"s" enum:"config,run" placeholder:"PHASE" help:"config: keep the edits made to the files since they were written. run: write the files, and start nothing."`
	Daemon       []string `short:"d" enum:"containerd,kubelet" placeholder:"NAME" help:"Run only containerd, or kubelet with the containerd that it needs."`
	ConfigSource []string `short:"c" placeholder:"URI" help:"Read this in place of user data, from now on: a path, file://, imds://user-data, s3://, ssm:// or -. Drop-ins are always read."`
	ConfigCache  string   `placeholder:"FILE" help:"Write the merged config here too, with secrets hidden."`
}

func (initCmd) Help() string {
	return `Takes nodeadm's flags. If the agent is running, it does the work; otherwise this process does, and then exits. What is already right is left alone, so a second init restarts nothing.

A file that --config-source names is read now and remembered for the life of the instance. The exit code is 1 if the config is refused or a daemon fails.

Examples:

    nodeward init
    nodeward init --config-source file:///etc/eks/node.yaml`
}

func (c initCmd) Run(ctx context.Context) error {
	request := api.Init{SkipConfig: slices.Contains(c.Skip, "config"), SkipRun: slices.Contains(c.Skip, "run")}
	if len(c.Daemon) > 0 && !slices.Contains(c.Daemon, "kubelet") {
		request.Daemons = []string{"containerd.service"}
	}
	for _, uri := range c.ConfigSource {
		layers, err := given(ctx, uri)
		if err != nil {
			return err
		}
		request.Given = append(request.Given, layers...)
	}
	if err := initialise(ctx, request); err != nil || c.ConfigCache == "" {
		return err
	}
	return writeConfigCache(c.ConfigCache)
}

// given reads a source that only this process can, or that may not last. Any other
// is left to the agent.
func given(ctx context.Context, uri string) ([]config.Layer, error) {
	path, local := source.Path(uri)
	if local && filepath.Clean(path) == source.DropIns {
		return []config.Layer{{Name: source.DropIns}}, nil
	} else if !local && uri != "-" {
		return []config.Layer{{Name: uri}}, nil
	}
	layers, err := source.Read(ctx, nil, uri)
	layers = slices.DeleteFunc(layers, func(l config.Layer) bool { return len(l.Data) == 0 })
	if err == nil && len(layers) == 0 {
		err = fmt.Errorf("%s holds no config", uri)
	}
	return layers, err
}

// initialise has the running agent serve the request, or else stands in for it.
func initialise(ctx context.Context, request api.Init) error {
	if err := needRoot(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, initTimeout, fmt.Errorf("giving up after %v", initTimeout))
	defer cancel()
	for ctx.Err() == nil {
		if message, err := client.Init(ctx, request); !errors.Is(err, api.ErrNotRunning) {
			return say(message, err)
		}
		if lock, err := state.Lock(); err == nil {
			defer lock.Close()
			options, _, _ := wire()
			return say(agent.New(options).Once(ctx, request))
		} else if !errors.Is(err, state.ErrLocked) {
			return err
		}
		time.Sleep(20 * time.Millisecond) // The agent is starting, or another init is running.
	}
	return context.Cause(ctx)
}

func writeConfigCache(path string) error {
	target, err := state.InEffect("")
	if err != nil {
		return err
	}
	data, err := config.DumpJSON(config.Redacted(target.Config))
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}
