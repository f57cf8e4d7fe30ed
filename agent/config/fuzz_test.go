package config_test

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nodeward/nodeward/agent/config"
)

type fataler interface {
	Fatalf(format string, args ...any)
}

// checkRoundTrips holds a config that boots to all the ways it is written and read again.
func checkRoundTrips(t fataler, c config.Config, opts config.Options) {
	if clone := c.Clone(); !reflect.DeepEqual(clone, c) {
		t.Fatalf("stored and read again, %+v became %+v", c, clone)
	}
	if live, pending := config.HoldForBoot(c, c); pending != nil || !reflect.DeepEqual(live, c) {
		t.Fatalf("with no change, %q are pending and %+v became %+v", pending, c, live)
	}
	for _, dump := range []func(config.Config) ([]byte, error){config.Dump, config.DumpJSON} {
		text, err := dump(c)
		again := loadOne("dump", text, opts)
		if err != nil || len(again.Faults.Fatal()) > 0 || !reflect.DeepEqual(again.Config, c) {
			reread, _ := dump(again.Config)
			t.Fatalf("%s\nreads as %s\n%v %v", text, reread, err, again.Faults.Err())
		}
	}
}

func FuzzLoad(f *testing.F) {
	samples, _ := filepath.Glob(inputs + "/*.yaml")
	for _, sample := range samples {
		f.Add(readFile(f, sample))
	}
	f.Add([]byte(everything(f)))
	opts := config.Options{Kubelet: kubelet134.Kubelet, Fragment: true}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := loadOne("user-data", data, opts)
		for _, fault := range got.Faults {
			if fault.Message == "" || strings.Contains(fault.Error(), "\n") {
				t.Fatalf("the fault %+v is not one line", fault)
			}
		}
		config.Redacted(got.Config)
		if got.Documents && len(got.Faults.Fatal()) == 0 {
			checkRoundTrips(t, got.Config, opts)
		}
	})
}

// Text that YAML is apt to take for something else stays the text that it was.
func TestTextSurvivesADump(t *testing.T) {
	awkward := rapid.OneOf(
		rapid.SampledFrom([]string{"no", "On", "~", "null", "0600", "1e3", "1_000", "<<", "=", "2024-01-01", "1:30", "---", "}\n{"}),
		rapid.StringOf(rapid.RuneFrom([]rune("a1 :#-|>&*!%@`'\"\\{[\t\r\né\u0085\u00a0\u2028\ufeff\x7f😀"))),
	)
	rapid.Check(t, func(rt *rapid.T) {
		text := awkward.Draw(rt, "text")
		c := loadSpecs(t, kubelet134, agent("host: {files: [{path: /a, content: a}]}")).Config
		c.Agent.Host.Files[0].Content.Literal = text
		c.Node.Containerd.BaseRuntimeSpec = config.Tree{"annotations": config.Tree{text: text}}
		checkRoundTrips(rt, c, kubelet134)
	})
}

func FuzzParseVersion(f *testing.F) {
	for _, text := range []string{"1.34", "Kubernetes v1.34.2-eks-ecaa3a6", "containerd github.com/containerd/containerd/v2 2.1.4 abc"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var again config.Version
		version, _ := config.ParseVersion(text)
		data, _ := json.Marshal(version)
		if err := json.Unmarshal(data, &again); err != nil || again != version {
			t.Fatalf("%v became %v: %v", version, again, err)
		}
	})
}
