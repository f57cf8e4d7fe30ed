package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/nodeward/nodeward/agent/install"
)

// installTarget is the flags that install and uninstall share.
type installTarget struct {
	Root        string `default:"/" placeholder:"DIR" help:"Work on the image under this folder, and start or stop nothing."`
	DryRun      bool   `short:"n" help:"List the steps, and take none."`
	FromPackage bool   `hidden:"" help:"For the package's scriptlets."`
}

func (t installTarget) target() (install.Target, error) {
	if t.Root == "" { // As from an unset variable.
		return install.Target{}, errors.New("--root is empty")
	}
	root, err := filepath.Abs(t.Root)
	if err == nil && root == "/" && !t.DryRun {
		err = needRoot()
	}
	syscall.Umask(0o022) // The folders are the system's, whatever the caller's habits.
	return install.Target{Root: root, DryRun: t.DryRun, FromPackage: t.FromPackage, Out: os.Stdout}, err
}

type installCmd struct {
	ConfigSource []string `short:"c" sep:"none" placeholder:"URI" help:"Have the agent read this in place of user data: a path, file://, imds://user-data, s3:// or ssm://. May be repeated."`
	Env          []string `short:"e" sep:"none" placeholder:"NAME[=VALUE]" help:"Give the agent this variable too. NAME= leaves it out. May be repeated."`
	installTarget
}

func (installCmd) Help() string {
	return `The agent is enabled, but started only where kubelet already runs, so an image stays clean, and a node keeps its pods.

Your AWS_*, S3_* and proxy variables go into /etc/nodeward/environment, which only root can read. Sources and variables from an earlier install stay, unless you give others.

Examples:

    nodeward install --dry-run
    nodeward install && systemctl start nodeward
    nodeward install -c s3://fleet/pool.yaml -e HTTPS_PROXY=http://proxy:3128`
}

func (c installCmd) Run(ctx context.Context) error {
	target, err := c.target()
	if err != nil {
		return err
	}
	settings := install.Settings{Program: "/proc/self/exe", Sources: c.ConfigSource, Env: c.Env}
	if !c.FromPackage { // The variables of an image's builder are not meant for its nodes.
		settings.Environ = os.Environ()
	}
	return install.Install(ctx, target, settings)
}

type uninstallCmd struct{ installTarget }

func (uninstallCmd) Help() string {
	return `Stops the agent, removes its units, and gives nodeadm back its files. containerd, kubelet and the pods go on running. The binary stays for as long as kubelet gets its tokens from it. Removing the package does the same.

Examples:

    nodeward uninstall --dry-run
    nodeward uninstall`
}

func (c uninstallCmd) Run(ctx context.Context) error {
	target, err := c.target()
	if err != nil {
		return err
	}
	return install.Uninstall(ctx, target)
}
