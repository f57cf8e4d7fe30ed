package shape

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on one stream of documents.
const (
	// MaxDepth bounds the nesting of mappings and lists.
	MaxDepth = 64
	// MaxAliased bounds what aliases expand to: a unit for each value, and for
	// each 100 bytes in it.
	MaxAliased = 10_000
)

// Parse returns the documents of a YAML or JSON stream, leaving out empty ones.
// A problem's line counts from the start of text, and it quotes none of it.
func Parse(text []byte) ([]*yaml.Node, *Problem) {
	if bytes.HasPrefix(text, []byte("{")) {
		text = bytes.ReplaceAll(text, []byte("}\n{"), []byte("}\n--- {")) // A stream of JSON objects, as jq writes it.
	}
	documents, err := parse(text)
	if err != nil {
		return nil, syntaxProblem(text, err)
	}
	budget := MaxAliased
	for _, document := range documents {
		if p := checkLimits(document, 0, false, &budget); p != nil {
			return nil, p
		}
	}
	return documents, nil
}

func parse(text []byte) (documents []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; !isNull(root) {
			documents = append(documents, root)
		}
	}
}

const noBreakSpaces = "replace the no-break spaces here, which copying from a web page leaves, with plain ones"

func syntaxProblem(text []byte, err error) *Problem {
	// The parser names the line on which the enclosing block starts. The line
	// at fault is the one that ends the shortest prefix with the same error.
	lines := slices.Collect(bytes.Lines(text))
	at := sort.Search(len(lines)-1, func(i int) bool {
		_, prefixErr := parse(bytes.Join(lines[:i+1], nil))
		return prefixErr != nil && prefixErr.Error() == err.Error()
	})
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(cause, "line ") {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	p := &Problem{Place: Place{Line: at + 1}}
	// A slip on one line often shows only on the next.
	line, before := string(lines[at]), string(lines[max(at-1, 0)])
	switch {
	case strings.HasPrefix(cause, "unknown anchor"):
		cause, p.Suggestion = "an alias has no anchor", "quote a value that starts with *"
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		cause, p.Suggestion = "a tab indents this line", "indent with spaces"
	case strings.ContainsRune(before+line, '\u00a0'):
		p.Suggestion = noBreakSpaces
	case strings.HasPrefix(line, "```"):
		cause, p.Suggestion = "this line is a Markdown fence", "remove the fences"
	case strings.HasPrefix(strings.TrimSpace(line), "//"), strings.HasPrefix(strings.TrimSpace(before), "//"):
		p.Suggestion = `start a comment with "#", not "//"`
	case HasTemplate(line):
		p.Suggestion = RenderTemplate
	case strings.HasPrefix(cause, "mapping values"):
		p.Suggestion = `check the indentation here and on the line before, and quote a value that holds ": "`
	case strings.HasPrefix(cause, "did not find expected"):
		p.Suggestion = "check the indentation, quotes and brackets"
	}
	p.Message = "is not valid YAML: " + cause
	return p
}

// checkLimits ends on an alias that holds itself too, by depth.
func checkLimits(n *yaml.Node, depth int, aliased bool, budget *int) *Problem {
	if n.Alias != nil {
		n, aliased = n.Alias, true
	}
	if aliased {
		*budget -= 1 + len(n.Value)/100
	}
	switch {
	case *budget < 0:
		return &Problem{Place: Place{Line: n.Line}, Message: fmt.Sprintf("has YAML aliases that expand past the limit of %d values", MaxAliased)}
	case depth > MaxDepth:
		return &Problem{Place: Place{Line: n.Line}, Message: fmt.Sprintf("is nested past the limit of %d levels", MaxDepth)}
	}
	for _, child := range n.Content {
		if p := checkLimits(child, depth+1, aliased, budget); p != nil {
			return p
		}
	}
	return nil
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func resolve(n *yaml.Node) *yaml.Node {
	if n.Alias != nil {
		return n.Alias
	}
	return n
}

// flatten returns all the keys and scalars at and below the nodes, a line each.
func flatten(nodes ...*yaml.Node) string {
	var text strings.Builder
	for _, n := range nodes {
		n = resolve(n)
		text.WriteString(n.Value + "\n" + flatten(n.Content...))
	}
	return text.String()
}
