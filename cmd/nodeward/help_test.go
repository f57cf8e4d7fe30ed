package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func model(t testing.TB) *kong.Application { return newParser(t.Context(), &cli{}).Model }

func flagNames(command *kong.Node) (names []string) {
	for _, flag := range command.Flags {
		if !flag.Hidden {
			names = append(names, "--"+flag.Name)
		}
	}
	slices.Sort(names)
	return names
}

func TestDocsHaveEveryCommandAndFlag(t *testing.T) {
	content, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z ]*[a-z])?.*").FindAllStringSubmatch(string(content), -1) {
		rows[row[1]] += row[0]
	}
	shared := rows[""] // The rows that start with a flag.
	delete(rows, "")
	for _, command := range model(t).Leaves(true) {
		name, want := command.Path(), flagNames(command)
		row := rows[name]
		if slices.Contains(want, "--fragment") {
			row += shared
		}
		got := regexp.MustCompile(`--[a-z][a-z-]*`).FindAllString(row, -1)
		if slices.Sort(got); row == "" || !slices.Equal(slices.Compact(got), want) {
			t.Errorf("docs/commands.md lacks %s, or gives it %q for %q", name, got, want)
		}
		delete(rows, name)
	}
	for name := range rows {
		t.Errorf("docs/commands.md has %s, and the program has not", name)
	}
}

func TestExamplesParseAndFit(t *testing.T) {
	example := regexp.MustCompile(`(?m)^    .*?\bnodeward ([^|>&)\n]+)`)
	for _, command := range model(t).Leaves(true) {
		for _, line := range regexp.MustCompile(`(?m)^    .{77,}`).FindAllString(command.Detail, -1) {
			t.Errorf("wider than a terminal: %s", line)
		}
		for _, match := range example.FindAllStringSubmatch(command.Detail, -1) {
			if _, err := newParser(t.Context(), &cli{}).Parse(strings.Fields(match[1])); err != nil {
				t.Errorf("%s: %v", match[0], err)
			}
		}
	}
}

func TestManPageHasEveryCommandAndFlag(t *testing.T) {
	app := model(t)
	sections := strings.Split(strings.ReplaceAll(manPage(app, "1.2.3"), `\-`, "-"), "\n.SS nodeward ")[1:]
	commands := app.Leaves(true)
	if len(sections) != len(commands) {
		t.Fatalf("%d sections for %d commands", len(sections), len(commands))
	}
	for i, command := range commands {
		for _, word := range append(flagNames(command), command.Path()) {
			if !strings.Contains(sections[i], word) {
				t.Errorf("the section on %s lacks %s", command.Path(), word)
			}
		}
	}
	if got, want := roff(".a\n'b -c \\"), `\&.a`+"\n"+`\(aqb \-c \e`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCompletions(t *testing.T) {
	root := model(t).Node
	for line, want := range map[string]string{
		"re":                      "reconcile resume render",
		"comp":                    "completion",
		"config ":                 "check dump schema",
		"config check --f":        "--fragment",
		"config check ":           "",
		"install --":              "--help --config-source --env --root --dry-run",
		"install --root ":         "",
		"init --skip ":            "config run",
		"init -d k":               "kubelet",
		"init --skip=r":           "--skip=run",
		"init --skip run --daemo": "--daemon",
		"completion ":             "bash zsh fish",
		"nonsense --no":           "",
	} {
		var words []string
		for _, offer := range completions(root, strings.Split(line, " ")) {
			words = append(words, strings.Fields(offer)[0])
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("%q gives %q, want %q", line, got, want)
		}
	}
}

func BenchmarkCompletion(b *testing.B) {
	for b.Loop() {
		completions(model(b).Node, []string{"config", "check", "--"})
	}
}
