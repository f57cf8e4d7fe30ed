package kubeletrules

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nodeward/nodeward/agent/config/shape"
)

func parse(texts ...string) (flags []string, problems []Problem) {
	var entries []*shape.Value
	for _, text := range texts {
		entries = append(entries, &shape.Value{Scalar: text})
	}
	result := Check(nil, entries, 34)
	for _, f := range result.Flags {
		flags = append(flags, f.String())
	}
	return flags, result.Problems
}

func TestFlagsAsPeopleWriteThem(t *testing.T) {
	want := []string{"--node-labels=a=b,c=d", "--v=3"}
	for _, entries := range [][]string{
		want,
		{`--node-labels="a=b,c=d" --v='3'`},
		{`"--node-labels=a=b,c=d"`, "", " -v3 "},
		{"--node-labels", "a=b,c=d", "-v", "3"},
		{"--node_labels a=b,c=d\r\n-v=3\n"},
		{"--node-labels=a=b,\\\nc=d \\\n  --v=3"},
		{"--node-labels=a=b,c=d\u00a0--v=3"},
	} {
		if got, problems := parse(entries...); !slices.Equal(got, want) || problems != nil {
			t.Errorf("%q: got %q, %v", entries, got, problems)
		}
	}
	if _, problems := parse(`--node-labels="a=b`); len(problems) != 1 || !problems[0].Fatal {
		t.Errorf("an open quote: got %v", problems)
	}
}

func TestSplitRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("a=-,$%'\"\\ \t\né")))).Draw(t, "words")
		var text string
		for _, word := range words {
			text += Quote(word) + rapid.SampledFrom([]string{" ", "\t", "\r\n", " \\\n  "}).Draw(t, "gap")
		}
		if got, err := Split(text); err != nil || !slices.Equal(got, words) {
			t.Fatalf("%q: got %q, %v", text, got, err)
		}
	})
}

// The flags that are kept are each one argument, and are kept again as they are.
func FuzzFlags(f *testing.F) {
	f.Add(`--node-labels="a=b, c=d" -v 3 --fail-swap-on false stray --feature-gates=MemoryQoS=true,A=true`)
	f.Add("--eviction-hard='memory.available<5%' \\\n --resolv-conf=")
	f.Fuzz(func(t *testing.T, text string) {
		flags, _ := parse(text)
		quoted := make([]string, len(flags))
		for i, flag := range flags {
			if quoted[i] = Quote(flag); !strings.HasPrefix(flag, "--") || strings.ContainsAny(flag, "\n\r\x00") {
				t.Fatalf("kubelet would get %q", flag)
			}
		}
		if again, _ := parse(quoted...); !slices.Equal(again, flags) {
			t.Fatalf("%q became %q", flags, again)
		}
	})
}
