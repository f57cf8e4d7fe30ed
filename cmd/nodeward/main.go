// Command nodeward turns an EC2 instance into a Kubernetes node, and keeps it one.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/nodeward/nodeward/agent/install"
)

// version is set by the linker. Without that, it is the module's.
var version string

type cli struct {
	Status  statusCmd  `cmd:"" group:"See" help:"Say how the node stands."`
	Diff    diffCmd    `cmd:"" group:"See" help:"Show what would change, and what would be restarted."`
	History historyCmd `cmd:"" group:"See" help:"List the changes of config, and how each ended."`
	Doctor  doctorCmd  `cmd:"" group:"See" help:"Find why the node is not healthy, and what to do about it."`
	Bundle  bundleCmd  `cmd:"" group:"See" help:"Write an archive for a support case, with no secret in it."`

	Reconcile reconcileCmd `cmd:"" group:"Steer" help:"Read every source and check every resource now."`
	Rollback  rollbackCmd  `cmd:"" group:"Steer" help:"Go back to an earlier generation."`
	Pause     pauseCmd     `cmd:"" group:"Steer" help:"Hold repairs, restarts and changes for a while."`
	Resume    resumeCmd    `cmd:"" group:"Steer" help:"End a pause, and reconcile."`
	Adopt     adoptCmd     `cmd:"" group:"Steer" help:"Keep the edits made to a managed file."`

	Config configCmd `cmd:"" group:"Before launch" help:"Check, merge or describe config."`
	Render renderCmd `cmd:"" group:"Before launch" help:"Write the files that a node would get."`

	Run       runCmd       `cmd:"" group:"Boot" help:"Run the agent, as nodeward.service does."`
	Init      initCmd      `cmd:"" group:"Boot" help:"Reconcile once, and return when the daemons run."`
	Bootstrap bootstrapCmd `cmd:"" passthrough:"" group:"Boot" help:"Configure and start the node from the flags of bootstrap.sh."`
	Token     tokenCmd     `cmd:"" group:"Boot" help:"Print a token for the cluster, as kubelet's credential plugin."`

	Install    installCmd    `cmd:"" group:"Set up" help:"Put the binary and units in place, and take over from nodeadm."`
	Uninstall  uninstallCmd  `cmd:"" group:"Set up" help:"Undo install, and leave the node running."`
	Completion completionCmd `cmd:"" group:"Set up" help:"Print a script that completes these commands in a shell."`
	Version    versionCmd    `cmd:"" group:"Set up" help:"Print the release."`

	Complete completeCmd `cmd:"" hidden:"" help:"Print the ways to end a word, for the completion scripts."`
	Man      manCmd      `cmd:"" hidden:"" help:"Print the manual page, for the packages."`

	Development bool `hidden:"" help:"Log more, as for nodeadm."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal kills.
	var root cli
	parser := newParser(ctx, &root)
	command, err := parser.Parse(arguments(os.Args[1:]))
	if usage, ok := errors.AsType[*kong.ParseError](err); ok {
		err = fmt.Errorf("%w\nsee \"%s --help\"", err, cmp.Or(usage.Context.Selected(), parser.Model.Node).FullPath())
	}
	parser.FatalIfErrorf(err)
	if root.Development {
		logLevel.Set(slog.LevelDebug)
	}
	if command.Command() != "install" { // It would carry them into an image.
		install.LoadEnvironment(false)
	}
	parser.FatalIfErrorf(command.Run())
}

func newParser(ctx context.Context, root *cli) *kong.Kong {
	return kong.Must(root,
		kong.Name(filepath.Base(os.Args[0])),
		kong.Description("nodeward turns an EC2 instance into a Kubernetes node, and keeps it one."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
}

// arguments mends what kong would read otherwise than people mean it. Before a
// command, nodeadm's -d is --development; after init, it is --daemon.
func arguments(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(args[1:], "--help")
	case args[0] == "--version":
		return []string{"version"}
	case args[0] == "-d":
		return append([]string{"--development"}, args[1:]...)
	}
	return args
}

type versionCmd struct{}

func (versionCmd) Run() error {
	_, err := fmt.Println("nodeward", release())
	return err
}

func release() string {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(version, strings.TrimPrefix(info.Main.Version, "v"))
}
