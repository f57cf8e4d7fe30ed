package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/kubeletrules"
	"github.com/nodeward/nodeward/agent/config/shape"
	"github.com/nodeward/nodeward/agent/resource/format"
	"github.com/nodeward/nodeward/test/bed"
)

// TestKubeletTakesEveryExtremeThatPasses gives each number and duration in kubelet's config a
// value at its edge. Those that config check lets pass must not kill kubelet.
func TestKubeletTakesEveryExtremeThatPasses(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	n, version := kubeletAlone(t)
	for _, extreme := range []struct {
		kind  shape.Kind
		value any
	}{{shape.Int, -1}, {shape.Int, 0}, {shape.Duration, "-1s"}, {shape.Duration, "0s"}} {
		spec := func(fields []string) string {
			tree := config.Tree{}
			for _, field := range fields {
				format.Key(strings.Split(field, ".")).Set(tree, extreme.value)
			}
			data, _ := json.Marshal(config.Tree{"config": tree})
			return string(data)
		}
		var passing []string
		kubeletrules.ConfigShape().Walk("", func(path, _ string, field *shape.Shape) {
			layer := config.Layer{Name: path, Data: []byte(bed.NodeConfigDocument("kubelet: " + spec([]string{path})))}
			if field.Kind == extreme.kind && len(config.Load([]config.Layer{layer}, config.Options{Kubelet: version, Fragment: true}).Faults) == 0 {
				passing = append(passing, path)
			}
		})
		var blame func(fields []string)
		blame = func(fields []string) {
			if died, log := kubeletDiesOf(t, n, spec(fields)); died && len(fields) == 1 {
				t.Errorf("kubelet dies of %s: %s", spec(fields), log)
			} else if died {
				blame(fields[:len(fields)/2])
				blame(fields[len(fields)/2:])
			}
		}
		if slices.Sort(passing); len(passing) == 0 {
			t.Fatalf("no field takes %v", extreme.value)
		}
		blame(passing)
	}
}
