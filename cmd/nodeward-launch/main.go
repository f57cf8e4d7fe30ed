// Command nodeward-launch is nodeward's side on a workstation or in a pipeline:
// it makes user data, shows what user data holds, and checks a launch.
package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"

	_ "github.com/nodeward/nodeward/agent/ballast" // For a quicker start.
)

var version = "devel"

type cli struct {
	Userdata  userdataCmd  `cmd:"" help:"Make user data of NodeConfig and AgentConfig documents, or of an eksctl cluster file."`
	Decode    decodeCmd    `cmd:"" help:"Show user data as its parts and its merged config, redacted."`
	Preflight preflightCmd `cmd:"" help:"Check a launch against the account, and change nothing."`

	Version kong.VersionFlag `help:"Print the version."`
}

type streams struct {
	in       io.Reader
	out, err io.Writer
}

func (s streams) notef(format string, args ...any) { fmt.Fprintf(s.err, "note: "+format+"\n", args...) }

func main() { os.Exit(run(context.Background(), os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr})) }

// run returns 1 for a failure, and 2 for a command line that makes no sense.
func run(ctx context.Context, args []string, s streams) int {
	parser := kong.Must(&cli{}, kong.Name("nodeward-launch"), kong.Writers(s.out, s.err), kong.Vars{"version": version},
		kong.Description("Make user data for nodeward, and check a launch before it costs a node."),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(s))
	command, err := parser.Parse(args)
	if err != nil {
		parser.Errorf("%v; see --help", err)
		return 2
	}
	if err := command.Run(); err != nil {
		fmt.Fprintln(s.err, err) // Bare, so that editors can link file:line.
		return 1
	}
	return 0
}
