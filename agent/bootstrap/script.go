package bootstrap

import (
	"bytes"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// computed stands for text that only running the script would give.
const computed = "\x00"

// call is one command in a script that runs bootstrap.sh.
type call struct {
	line int
	args []string
}

// findCalls reads a script, and runs none of it. It knows a variable that is
// given one value, in one place.
func findCalls(script []byte) (calls []call) {
	file, err := syntax.NewParser().Parse(bytes.NewReader(script), "")
	if err != nil {
		return nil // It may be no shell script at all.
	}
	assignments := map[string]int{}
	for node := range syntax.Preorder(file) {
		if assign, ok := node.(*syntax.Assign); ok && assign.Name != nil && !assign.Naked {
			assignments[assign.Name.Value]++
		}
	}
	known := constants{}
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.Assign:
			if n.Name != nil && n.Value != nil && !n.Append && assignments[n.Name.Value] == 1 {
				known[n.Name.Value] = known.text(n.Value.Parts, true)
			}
		case *syntax.CallExpr:
			if args, ok := known.bootstrapArgs(n.Args); ok {
				calls = append(calls, call{int(n.Pos().Line()), args})
			}
		}
	}
	return calls
}

type constants map[string]string

func (c constants) bootstrapArgs(words []*syntax.Word) (args []string, ok bool) {
	for _, word := range words {
		switch text := c.text(word.Parts, false); {
		case ok:
			args = append(args, text)
		case path.Clean(text) == "/etc/eks/bootstrap.sh":
			ok = true
		case text != "sudo" && text != "exec" && text != "bash":
			return nil, false
		}
	}
	return args, ok
}

// text expands a word. Unless it is whole, the shell would split a value at spaces.
func (c constants) text(parts []syntax.WordPart, whole bool) string {
	const longest = 64 << 10
	var text strings.Builder
	for _, part := range parts {
		value := computed
		switch p := part.(type) {
		case *syntax.Lit:
			if !strings.Contains(p.Value, `\`) {
				value = p.Value
			}
		case *syntax.SglQuoted:
			if !p.Dollar {
				value = p.Value
			}
		case *syntax.DblQuoted:
			value = c.text(p.Parts, true)
		case *syntax.ParamExp:
			if known, ok := c[plainName(p)]; ok && (whole || known != "" && !strings.ContainsAny(known, " \t\n")) {
				value = known
			}
		}
		text.WriteString(value)
		if text.Len() > longest {
			return computed
		}
	}
	return text.String()
}

// plainName returns NAME for $NAME and ${NAME}, and "" for anything more.
func plainName(p *syntax.ParamExp) string {
	if p.Param == nil || !p.Short && int(p.End().Offset()-p.Pos().Offset()) != len("${}")+len(p.Param.Value) {
		return ""
	}
	return p.Param.Value
}
