package kubeletrules

import (
	"fmt"
	"strings"

	"github.com/nodeward/nodeward/agent/config/shape"
)

type word struct {
	shape.Place
	text string
}

// parseFlags returns the flags in a list whose entries hold any number of
// words, less those that have a problem.
func parseFlags(entries []*shape.Value, release int) (flags []Flag, problems []Problem) {
	var words []word
	for _, entry := range entries {
		texts, err := Split(entry.Text())
		if err != nil {
			problems = append(problems, fatal(entry.Place, "flags", err.Error(), "close it, or put a backslash before it"))
		}
		for _, text := range texts {
			words = append(words, word{entry.Place, text})
		}
	}
	previous := ""
	for len(words) > 0 {
		f, used := nextFlag(words)
		if used == 0 {
			problems, words = append(problems, stray(words[0], previous)), words[1:]
			continue
		}
		previous, words = f.Name, words[used:]
		p, keep := checkFlag(f, release)
		if keep {
			flags = append(flags, f)
		} else {
			p.Lost = f.String()
		}
		if p.Message != "" {
			problems = append(problems, p)
		}
	}
	return flags, problems
}

// nextFlag reads the flag that starts words, and says how many it took.
func nextFlag(words []word) (f Flag, used int) {
	name, value, hasValue := strings.Cut(words[0].text, "=")
	if level, ok := strings.CutPrefix(name, "-v"); ok && strings.Trim(level, "0123456789") == "" {
		name = "--v"
		if level != "" {
			value, hasValue = level, true
		}
	}
	name, ok := strings.CutPrefix(name, "--")
	if !ok || name == "" {
		return Flag{}, 0
	}
	f = Flag{Place: words[0].Place, Name: strings.ReplaceAll(name, "_", "-"), Value: value, Bare: !hasValue}
	if hasValue || len(words) == 1 || words[1].Document != f.Document || strings.HasPrefix(words[1].text, "--") {
		return f, 1
	}
	if next := words[1].text; knownFlags()[f.Name].kind != "bool" || next == "true" || next == "false" {
		f.Value, f.Bare = next, false
		return f, 2
	}
	return f, 1
}

// stray quotes the word only where it cannot be part of a secret.
func stray(w word, previous string) Problem {
	p := problem(w.Place, "flags", "holds a word that is not a flag", `start a flag with "--", and quote a value that holds spaces`)
	name, _, _ := strings.Cut(strings.TrimLeft(w.text, "-–—"), "=")
	if _, known := knownFlags()[name]; known {
		p.Message, p.Suggestion = name+" does not start with two hyphens", shape.DidYouMean("--"+name)
	} else if shape.HasTemplate(w.text) {
		p.Message, p.Suggestion = shape.Unexpanded, shape.RenderTemplate
	} else if previous == LabelsFlag || previous == TaintsFlag {
		p.Message = fmt.Sprintf("%q stands alone after --%s", w.text, previous)
		p.Suggestion = "join the items with commas and no spaces"
		p.Fatal = previous == TaintsFlag
	}
	p.Lost = w.text
	return p
}
