package main

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// manTail is what the commands' help does not say.
const manTail = `.SH EXIT STATUS
0 for success, 1 for failure, and 80 for a command line that is not understood.
A command that tells more by its exit code says so above.
.SH FILES
.TP
.I /etc/eks/nodeadm.d/
Config that is laid over user data. A change takes effect at once.
.TP
.I /etc/nodeward/environment
Variables for the agent and for root's commands.
.TP
.I /var/lib/nodeward/
Generations of config, and copies of the files that were overwritten.
.TP
.I /run/nodeward/agent.sock
The agent's socket. Anyone may read the status, and only root may steer.
.SH SEE ALSO
.BR systemctl (1),
.BR journalctl (1)
.PP
The manual is in the folder docs/ of https://github.com/nodeward/nodeward.
`

type manCmd struct{}

func (manCmd) Run(k *kong.Context) error {
	_, err := fmt.Print(manPage(k.Model, release()))
	return err
}

// manPage has no date, so that equal builds give equal pages.
func manPage(app *kong.Application, release string) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH NODEWARD 8 \"\" \"nodeward %s\"\n.nh\n.ad l\n", roff(release))
	page.WriteString(".SH NAME\nnodeward \\- node agent for Kubernetes on EC2\n")
	page.WriteString(".SH SYNOPSIS\n.B nodeward\n.I command\n.RI [ flags ]\n")
	page.WriteString(".SH DESCRIPTION\n" + paragraphs(app.Help) + ".SH COMMANDS\n")
	for _, command := range app.Leaves(true) {
		fmt.Fprintf(&page, ".SS nodeward %s\n", roff(strings.TrimSuffix(command.Summary(), " [flags]")))
		page.WriteString(paragraphs(command.Help + "\n\n" + command.Detail))
		for _, argument := range command.Positional {
			fmt.Fprintf(&page, ".TP\n\\fI%s\\fR\n%s\n", roff(argument.Name), roff(argument.Help))
		}
		for _, flag := range command.Flags {
			if !flag.Hidden {
				fmt.Fprintf(&page, ".TP\n\\fB%s\\fR\n%s\n", roff(flag.String()), roff(flag.Help))
			}
		}
	}
	return page.String() + manTail
}

// paragraphs sets help as kong does: an indented paragraph is kept as it is.
func paragraphs(help string) (text string) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(help), "\n\n") {
		if strings.HasPrefix(paragraph, " ") {
			paragraph = ".EX\n" + roff(paragraph) + "\n.EE"
		} else {
			paragraph = roff(paragraph)
		}
		text += ".PP\n" + paragraph + "\n"
	}
	return text
}

// roff keeps text from being read as requests, or set in characters that a shell would not take.
func roff(text string) string {
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n.", "\n\\&.")
	return escape.Replace("\n" + text)[1:]
}
