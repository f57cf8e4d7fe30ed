package ctrconfig

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/nodeward/nodeward/agent/resource/format"
)

// Problem is something wrong with a fragment.
type Problem struct {
	// Line counts from the fragment's first. It is 0 where it is not known.
	Line int
	// Key is spelt as the fragment spells it. It is empty for bad syntax.
	Key     string
	Message string
	// Fatal says that containerd, or its CRI, would not start.
	Fatal bool
	// Known are the names that could stand where an unknown one does.
	Known []string
}

func (p *Problem) Error() string { return fmt.Sprintf("line %d: %s", p.Line, p.Message) }

func decode(fragment string) (format.Tree, *Problem) {
	tree, err := format.TOML.Parse([]byte(fragment))
	if err == nil {
		return tree, nil
	}
	problem := &Problem{Message: "not TOML: " + strings.TrimPrefix(err.Error(), "toml: "), Fatal: true}
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		problem.Line, _ = at.Position()
	}
	return nil, problem
}

// Check finds bad syntax, and, in containerd's own tables and the CRI's, values
// of the wrong type and keys that no release from 1.7 on knows.
func Check(fragment string) []Problem {
	tree, problem := decode(fragment)
	if problem != nil {
		return []Problem{*problem}
	}
	var (
		problems     []Problem
		parser       unstable.Parser
		header       format.Key
		line, offset = 1, 0
		reported     = map[string]bool{}
	)
	for parser.Reset([]byte(fragment)); parser.NextExpression(); {
		expression := parser.Expression()
		var key format.Key
		for names := expression.Key(); names.Next(); {
			at := int(names.Node().Raw.Offset)
			line, offset = line+strings.Count(fragment[offset:at], "\n"), at
			key = append(key, string(names.Node().Data))
		}
		if expression.Kind != unstable.KeyValue {
			header = key
			continue
		}
		key = slices.Concat(header, key)
		alone := format.Tree{}
		format.Merge(alone, nest(key, key.Get(tree)))
		normalize(alone)
		for _, leaf := range format.Changed(nil, alone) {
			// An unknown table is one problem, however many keys it has.
			if p, at := checkKey(leaf, leaf.Get(alone)); p != nil && !reported[at.String()] {
				reported[at.String()] = true
				p.Line, p.Key = line, key.String()
				problems = append(problems, *p)
			}
		}
	}
	return problems
}

func nest(key format.Key, value any) format.Tree {
	tree := format.Tree{}
	key.Set(tree, value)
	return tree
}

// checkKey walks the schema along key. It returns the part that is at fault.
func checkKey(key format.Key, value any) (*Problem, format.Key) {
	var node any = schema()
	for i, name := range key {
		fields, isTable := node.(fields)
		if !isTable {
			return wrongType(key[i-1], node, format.Tree{}), key[:i]
		}
		node = fields[name]
		if node == nil {
			node = fields["*"]
		}
		if node == nil || node == anything && key[0] == "plugins" && i == 1 && misspeltPlugin(name) {
			return &Problem{Message: fmt.Sprintf("containerd knows no %q there, and would ignore it", name), Known: fields.names()}, key[:i+1]
		}
	}
	return wrongType(key[len(key)-1], node, value), key
}

// misspeltPlugin reports whether an ID that the schema lacks looks like the
// CRI's, or is the first word of one that was left unquoted.
func misspeltPlugin(id string) bool {
	return id == "io" || slices.Contains(strings.Split(id, "."), "cri")
}

func wrongType(name string, node, value any) *Problem {
	want, isValue := node.(kind)
	if !isValue {
		want = aTable
	}
	if want == anything || want == kindOf(value) {
		return nil
	}
	return &Problem{Message: fmt.Sprintf("%s must be %s, not %s", name, want, kindOf(value)), Fatal: true}
}
