package format

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// argsSuffix marks a variable that a unit expands into a command line. In a
// Tree, such a variable maps each flag's name to its values, in order.
const argsSuffix = "_ARGS"

// Environment writes vars as an EnvironmentFile from which systemd reads back
// exactly these values.
func Environment(vars map[string]string) []byte {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
	var out []byte
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		out = fmt.Appendf(out, "%s=\"%s\"\n", name, escape.Replace(vars[name]))
	}
	return out
}

// ParseEnvironment reads an EnvironmentFile as systemd does.
func ParseEnvironment(text string) map[string]string {
	vars := map[string]string{}
	for text != "" {
		text = strings.TrimLeft(text, " \t\r\n")
		line, rest := text, ""
		if end := strings.IndexAny(text, "\r\n"); end >= 0 {
			line, rest = text[:end], text[end:]
		}
		name, _, assigns := strings.Cut(line, "=")
		if !assigns || line[0] == '#' || line[0] == ';' {
			text = rest
			continue
		}
		vars[strings.TrimRight(name, " \t")], text = cutValue(text[len(name)+1:])
	}
	return vars
}

// cutValue reads one value: quoted runs first, then bare text to the line's end.
func cutValue(text string) (value, rest string) {
	var out []byte
	var quote byte
	bare, kept := false, 0 // kept is the length without trailing blanks.
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case quote == 0 && (c == '\n' || c == '\r'):
			return string(out[:kept]), text[i+1:]
		case quote == 0 && (c == ' ' || c == '\t'):
			if bare {
				out = append(out, c)
			}
			continue
		case quote == 0 && !bare && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && quote != '\'' && i+1 < len(text):
			i++
			if quote == '"' && strings.IndexByte("\"\\`$\n", text[i]) < 0 {
				out = append(out, c)
			}
			if text[i] != '\n' {
				out = append(out, text[i])
			}
			bare = quote == 0
		default:
			out, bare = append(out, c), quote == 0
		}
		kept = len(out)
	}
	return string(out[:kept]), ""
}

func parseEnv(text string) Tree {
	tree := Tree{}
	for name, value := range ParseEnvironment(text) {
		tree[name] = value
		if !strings.HasSuffix(name, argsSuffix) {
			continue
		}
		flags, flag := Tree{}, ""
		args, _ := SplitArgs(value)
		for _, arg := range args {
			if strings.HasPrefix(arg, "-") { // Any other word is the last flag's value.
				flag, _, _ = strings.Cut(arg, "=")
			}
			words, _ := flags[flag].([]any)
			flags[flag] = append(words, arg)
		}
		tree[name] = flags
	}
	return tree
}

func encodeEnv(tree Tree) []byte {
	var out []byte
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		flags, isArgs := tree[name].(Tree)
		if !isArgs {
			out = append(out, Environment(map[string]string{name: fmt.Sprint(tree[name])})...)
			continue
		}
		var args []string
		for _, flag := range slices.Sorted(maps.Keys(flags)) {
			words, _ := flags[flag].([]any)
			for _, word := range words {
				args = append(args, fmt.Sprint(word))
			}
		}
		out = append(out, ArgsFile(name, args)...)
	}
	return out
}
