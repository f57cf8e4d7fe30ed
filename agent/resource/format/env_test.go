package format

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var awkward = rapid.StringOf(rapid.RuneFrom([]rune("ab=-#;$%`'\"\\ \t\r\né")))

func TestParseEnvironment(t *testing.T) {
	for text, want := range map[string]map[string]string{
		"A=b c  \r\n # B=1\n;C=2\nD\n E = 'f' \n": {"A": "b c", "E": "f"},
		`A="b\"c\d\$" 'e\f'`:                      {"A": `b"c\d$e\f`},
		"A=b\\\nc\nA2=\"d\ne\"\nB=":               {"A": "bc", "A2": "d\ne", "B": ""},
		`A=--b="c d"`:                             {"A": `--b="c d"`},
		"A=1\nA=2":                                {"A": "2"},
	} {
		if got := ParseEnvironment(text); !maps.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestEnvironmentRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		vars := rapid.MapOf(rapid.StringMatching(`[A-Z_]{1,5}`), awkward).Draw(t, "vars")
		if got := ParseEnvironment(string(Environment(vars))); !maps.Equal(got, vars) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestArgsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.SliceOf(awkward).Draw(t, "args")
		got, closed := SplitArgs(ParseEnvironment(string(ArgsFile("A", args)))["A"])
		if !closed || !slices.Equal(got, args) {
			t.Fatalf("got %q", got)
		}
	})
}

// Whatever a file holds, it means the same once it has been written again.
func FuzzEnv(f *testing.F) {
	f.Add("A=b\n# c\nK_ARGS=--a=1 --b 2 '--c=d e' --a=3\nD=\"e\\\nf\"")
	f.Add("K_ARGS=stray -v 2")
	f.Add("\v#A=\nB\r#C=")
	f.Fuzz(func(t *testing.T, text string) {
		tree := parseEnv(text)
		if again := parseEnv(string(encodeEnv(tree))); !reflect.DeepEqual(again, tree) {
			t.Fatalf("%q became %q", tree, again)
		}
	})
}
