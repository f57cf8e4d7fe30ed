package kubeletrules

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/nodeward/nodeward/agent/config/shape"
)

// flagTable has a line for each flag: its name, its type, the config field
// that it overrides, the release that added it and the one that removed it.
//
//go:embed flags.txt
var flagTable string

type flagInfo struct {
	kind, field    string
	added, removed int
}

var knownFlags = sync.OnceValue(func() map[string]flagInfo {
	flags := map[string]flagInfo{}
	for line := range strings.Lines(flagTable) {
		columns := strings.Fields(line)
		info := flagInfo{kind: columns[1], field: strings.Trim(columns[2], "-")}
		info.added, _ = strconv.Atoi(columns[3])
		info.removed, _ = strconv.Atoi(columns[4])
		flags[columns[0]] = info
	}
	return flags
})

// The flags whose values belong to the Node.
const (
	LabelsFlag = "node-labels"
	TaintsFlag = "register-with-taints"
)

// Flag is one argument for kubelet.
type Flag struct {
	shape.Place
	Name, Value string
	// Bare is set for a flag with no value.
	Bare bool
}

// String returns --name or --name=value.
func (f Flag) String() string {
	if f.Bare {
		return "--" + f.Name
	}
	return "--" + f.Name + "=" + f.Value
}

// FlagFor returns the flag that overrides a field of kubelet's config, or "".
func FlagFor(field string) string {
	for name, info := range knownFlags() {
		if info.field == field {
			return name
		}
	}
	return ""
}

// Problem is something that kubelet would die of, or ignore.
type Problem struct {
	shape.Problem
	// Fatal is set when the problem cannot be set aside without guessing.
	Fatal bool
}

func problem(at shape.Place, field, message, suggestion string) Problem {
	return Problem{Problem: shape.Problem{Place: at, Field: field, Message: message, Suggestion: suggestion}}
}

func fatal(at shape.Place, field, message, suggestion string) Problem {
	p := problem(at, field, message, suggestion)
	p.Fatal = true
	return p
}

type word struct {
	shape.Place
	text string
}

// ParseFlags returns the flags in a list whose entries hold any number of
// words, less those that have a problem. Problems' fields start at "flags".
func ParseFlags(entries []*shape.Value, release int) (flags []Flag, problems []Problem) {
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
		if name = "--v"; level != "" {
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

// checkFlag returns a flag's problem, if any, and whether kubelet is to get it.
func checkFlag(f Flag, release int) (p Problem, keep bool) {
	info, known := knownFlags()[f.Name]
	say := func(message, suggestion string) Problem {
		return problem(f.Place, "flags", "--"+f.Name+" "+message, suggestion)
	}
	switch {
	case strings.ContainsFunc(f.Name+f.Value, unicode.IsControl):
		return problem(f.Place, "flags", fmt.Sprintf("%q holds a line break or another control character", "--"+f.Name), "write it on one line"), false
	case !known:
		near := shape.Nearest(f.Name, slices.Collect(maps.Keys(knownFlags())))
		if near != "" {
			near = "--" + near
		}
		// A kubelet that is newer than the table may have gained the flag.
		return say("is not a flag that kubelet is known to have", shape.DidYouMean(near)), release > Newest && near == ""
	case info.removed != 0 && info.removed <= max(release, Oldest):
		return say(fmt.Sprintf("was removed in kubelet 1.%d", info.removed), "remove it"), false
	case release != 0 && info.added > release:
		return say(fmt.Sprintf("needs kubelet 1.%d", info.added), "remove it"), false
	case f.Bare && info.kind != "bool":
		return say("has no value", "write --"+f.Name+"=VALUE"), false
	case f.Bare || f.Name == LabelsFlag || f.Name == TaintsFlag:
		return Problem{}, true
	case shape.HasTemplate(f.Value):
		p = say(shape.Unexpanded, shape.RenderTemplate)
	default:
		wants := checkFlagValue(f, info.kind)
		if wants == "" {
			return Problem{}, true
		}
		p = say("wants "+wants, "")
	}
	p.Fatal = true
	return p, false
}

// checkFlagValue returns what the flag wants, if its value is something else.
func checkFlagValue(f Flag, kind string) string {
	var err error
	var wants shape.Kind
	switch kind {
	case "bool":
		_, err = strconv.ParseBool(f.Value)
		wants = shape.Bool
	case "int":
		_, err = strconv.ParseInt(f.Value, 0, 64)
		wants = shape.Int
	case "duration":
		_, err = time.ParseDuration(f.Value)
		wants = shape.Duration
	case "map":
		for _, item := range Items(f.Value) {
			if !strings.Contains(item, separator(f.Name)) {
				return "items of the form NAME" + separator(f.Name) + "VALUE"
			}
		}
	}
	if err != nil {
		return string(wants)
	}
	return ""
}

func separator(flag string) string {
	if flag == "eviction-hard" || flag == "eviction-soft" {
		return "<"
	}
	return "="
}

// Items splits a flag's value at commas, and drops blanks.
func Items(value string) (items []string) {
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
