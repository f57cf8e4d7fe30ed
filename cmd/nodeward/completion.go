package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// completionScripts ask "nodeward complete" for the words, and offer files where it has none.
var completionScripts = map[string]string{
	"bash": `_nodeward() {
	local words
	read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
	[[ ${COMP_LINE:COMP_POINT-1:1} != " " ]] || words+=("")
	mapfile -t COMPREPLY < <("${COMP_WORDS[0]}" complete -- "${words[@]:1}" 2>/dev/null | cut -f1)
	COMPREPLY=("${COMPREPLY[@]#*=}") # bash takes what follows = for a word of its own.
}
complete -o default -F _nodeward nodeward
`,
	"zsh": `#compdef nodeward
_nodeward() {
	local -a found=(${(f)"$($words[1] complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	found=(${found/$'\t'/:})
	if (( $#found )); then _describe nodeward found; else compset -P '--*='; _files; fi
}
if [[ $funcstack[1] == _nodeward ]]; then _nodeward "$@"; else compdef _nodeward nodeward; fi
`,
	"fish": `function __nodeward_complete
    set -l words (commandline -opc) "$(commandline -ct)"
    $words[1] complete -- $words[2..] 2>/dev/null | string match -e ''
end
complete -c nodeward -n '__nodeward_complete >/dev/null' -f -a '(__nodeward_complete)'
`,
}

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCmd) Help() string {
	return `The packages install all three. For a bare binary, put one of these in your shell's start-up file:

    source <(nodeward completion bash)
    source <(nodeward completion zsh)
    nodeward completion fish | source`
}

func (c completionCmd) Run() error {
	_, err := fmt.Print(completionScripts[c.Shell])
	return err
}

type completeCmd struct {
	Words []string `arg:"" optional:"" help:"The command line, up to the cursor."`
}

func (c completeCmd) Run(k *kong.Context) error {
	_, err := fmt.Print(strings.Join(completions(k.Model.Node, c.Words), ""))
	return err
}

// completions returns a line for each way to end the last word, with its help after a tab.
func completions(command *kong.Node, words []string) (lines []string) {
	if len(words) == 0 {
		words = []string{""}
	}
	typed, last := words[:len(words)-1], words[len(words)-1]
	offer := func(word, help string) {
		help, _, _ = strings.Cut(help, ". ")
		if strings.HasPrefix(word, last) {
			lines = append(lines, strings.TrimSpace(word+"\t"+strings.TrimSuffix(help, "."))+"\n")
		}
	}
	offerValues := func(prefix string, value *kong.Value) {
		for word := range strings.FieldsFuncSeq(value.Enum, func(r rune) bool { return r == ',' }) {
			offer(prefix+word, "")
		}
	}
	var awaited *kong.Flag
	for _, word := range typed {
		if i := slices.IndexFunc(command.Children, func(n *kong.Node) bool { return n.Name == word }); i >= 0 {
			command = command.Children[i]
		}
		awaited = valueFlag(command, word)
	}
	name, _, assigns := strings.Cut(last, "=")
	switch assigned := valueFlag(command, name); {
	case awaited != nil:
		offerValues("", awaited.Value)
	case assigns && assigned != nil:
		offerValues(name+"=", assigned.Value)
	case strings.HasPrefix(last, "-"):
		for _, flag := range slices.Concat(command.AllFlags(true)...) {
			offer("--"+flag.Name, flag.Help)
		}
	case len(command.Positional) > 0:
		offerValues("", command.Positional[0])
	default:
		for _, child := range command.Children {
			if !child.Hidden {
				offer(child.Name, child.Help)
			}
		}
	}
	return lines
}

// valueFlag returns the flag that word names, if that takes a value.
func valueFlag(command *kong.Node, word string) *kong.Flag {
	for _, flag := range command.Flags {
		if !flag.IsBool() && (word == "--"+flag.Name || word == "-"+string(flag.Short)) {
			return flag
		}
	}
	return nil
}
