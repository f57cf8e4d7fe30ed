package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/nodeward/nodeward/agent"
	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/cri"
	"github.com/nodeward/nodeward/agent/health"
	"github.com/nodeward/nodeward/agent/install"
	"github.com/nodeward/nodeward/agent/kube"
	"github.com/nodeward/nodeward/agent/resident"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/state"
	"github.com/nodeward/nodeward/agent/systemd"
)

type runCmd struct {
	ConfigSource []string   `short:"c" sep:"none" placeholder:"URI" help:"Read this in place of user data. Drop-ins in /etc/eks/nodeadm.d are always read."`
	LogLevel     slog.Level `env:"NODEWARD_LOG_LEVEL" default:"info" placeholder:"LEVEL" help:"debug, info, warn or error."`
}

func (runCmd) Help() string {
	return `This is for systemd. To start the agent, and follow what it does:

    systemctl start nodeward
    journalctl -fu nodeward`
}

func (c runCmd) Run(ctx context.Context) error {
	if err := needRoot(); err != nil {
		return err
	}
	if c.LogLevel != slog.LevelInfo {
		logLevel.Set(c.LogLevel)
	}
	lock, err := state.Lock()
	for ; errors.Is(err, state.ErrLocked) && ctx.Err() == nil; lock, err = state.Lock() {
		if _, err := client.Status(ctx); err == nil {
			return errors.New("nodeward is already running")
		}
		time.Sleep(100 * time.Millisecond) // It is an init, which will end.
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	options, manager, runtime := wire()
	if len(c.ConfigSource) > 0 {
		options.Sources = c.ConfigSource
	}
	return resident.Run(ctx, options, manager, runtime)
}

func needRoot() error {
	if os.Geteuid() != 0 {
		return errors.New("only root may do that")
	}
	return nil
}

// wire ties an agent to this machine.
func wire() (agent.Options, *systemd.Client, *cri.Client) {
	aws, manager, secrets := cloud.New(""), &systemd.Client{}, &agent.Secrets{}
	runtime := cri.New("", aws)
	probe := func(ctx context.Context, d resource.Daemon) error {
		if d.Name == resource.Kubelet {
			return health.Kubelet(ctx, d.Address)
		}
		err := runtime.Ready(ctx, d.Address)
		if errors.Is(err, cri.ErrPluginFailed) {
			return resource.Broken{Err: err}
		}
		return err
	}
	return agent.Options{
		Version: release(),
		Sources: install.Sources(),
		Machine: &resource.Machine{Systemd: manager, Images: runtime, Probe: probe},
		Cloud:   aws,
		Connect: func(cluster config.Cluster, node string) agent.Cluster { return kube.New(cluster, node, aws) },
		Log:     newLogger(secrets.Hide),
		Secrets: secrets,
	}, manager, runtime
}
