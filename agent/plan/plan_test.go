package plan_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan"
	"github.com/nodeward/nodeward/agent/plan/containerd"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
)

const cluster = `cluster: {name: blue, apiServerEndpoint: "https://api.example.com", certificateAuthority: Y2E=, cidr: 10.100.0.0/16}`

// scene is what a test plans from: the specs of a NodeConfig and an AgentConfig,
// on an m5.large with kubelet 1.34 and containerd 2.1, as edit leaves it.
type scene struct {
	node, agent string
	edit        func(*facts.Facts)
}

func (s scene) load(t testing.TB) (config.Config, facts.Facts) {
	t.Helper()
	var layers []config.Layer
	add := func(header, spec string) {
		if spec != "" {
			text := header + "\nspec:\n  " + strings.ReplaceAll(strings.Trim(spec, "\n"), "\n", "\n  ") + "\n"
			layers = append(layers, config.Layer{Name: fmt.Sprint("layer ", len(layers)), Data: []byte(text)})
		}
	}
	add("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig", cluster)
	add("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig", s.node)
	add("apiVersion: nodeward.dev/v1alpha1\nkind: AgentConfig", s.agent)
	result := config.Load(layers, config.Options{})
	// The stand-in for a CA is the one fault that a scene may have.
	if faults := slices.DeleteFunc(result.Faults, func(f config.Fault) bool { return strings.HasSuffix(f.Field, "certificateAuthority") }); len(faults) > 0 {
		t.Fatalf("the scene has faults: %v", faults)
	}
	f := facts.Sample("m5.large", config.Version{Major: 1, Minor: 34}, config.Version{Major: 2, Minor: 1})
	f.Host.Memory = 7600 << 20
	if s.edit != nil {
		s.edit(&f)
	}
	return result.Config, f
}

func (s scene) build(t testing.TB) built {
	t.Helper()
	p, err := plan.Build(s.load(t))
	if err != nil {
		t.Fatal(err)
	}
	return built{p, t}
}

// built is a plan that fails its test when asked for what it lacks.
type built struct {
	resource.Plan
	t testing.TB
}

func (b built) has(path string) bool {
	return slices.ContainsFunc(b.Files, func(f resource.File) bool { return f.Path == path })
}

func (b built) file(path string) resource.File {
	b.t.Helper()
	i := slices.IndexFunc(b.Files, func(f resource.File) bool { return f.Path == path })
	if i < 0 {
		b.t.Fatalf("the plan has no %s", path)
	}
	return b.Files[i]
}

func (b built) text(path string) string { b.t.Helper(); return string(b.file(path).Content) }

// value returns what a file has at a key, as text.
func (b built) value(path string, key ...string) string {
	b.t.Helper()
	file := b.file(path)
	tree, err := file.Format.Parse(file.Content)
	if err != nil {
		b.t.Fatalf("%s: %v", path, err)
	}
	return fmt.Sprint(format.Key(key).Get(tree))
}

func (b built) args() []string {
	b.t.Helper()
	args, _ := format.SplitArgs(format.ParseEnvironment(b.text(kubelet.EnvironmentPath))[kubelet.ArgsVariable])
	return args
}

// warns checks that the plan has one warning, with these words, or else none.
func (b built) warns(words string) {
	b.t.Helper()
	if got := strings.Join(b.Warnings, "\n"); len(b.Warnings) != min(len(words), 1) || !strings.Contains(got, words) {
		b.t.Errorf("the warnings are %q, want %q", b.Warnings, words)
	}
}

func all[R resource.Resource](b built) (found []R) {
	for _, r := range b.Resources {
		if r, ok := r.(R); ok {
			found = append(found, r)
		}
	}
	return found
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

const absent = "<nil>"

func TestDefaultBootNeedsNoReloadAndNoProgram(t *testing.T) {
	p := scene{}.build(t)
	p.warns("")
	equal(t, "waiting", p.Waiting, nil)
	for _, file := range p.Files {
		if strings.Contains(file.Path, "/systemd/system") || len(file.Reloads) > 0 {
			t.Errorf("%s makes systemd or a unit reload", file.Path)
		}
	}
	equal(t, "programs to run", len(all[resource.Module](p))+len(all[resource.Hook](p))+len(all[resource.Unit](p)), 0)
}

func TestContainerdStartsBeforeTheNameIsKnown(t *testing.T) {
	whole, partial := scene{}.build(t), scene{edit: func(f *facts.Facts) { f.Lookups = facts.Lookups{} }}.build(t)
	if len(partial.Waiting) != 1 || partial.NodeName != "" || partial.has(kubelet.EnvironmentPath) {
		t.Errorf("waiting for %q, the plan names the node %q", partial.Waiting, partial.NodeName)
	}
	partial.file(containerd.ConfigPath)
	// Nothing that is written early may change, or the name's arrival would restart containerd.
	for _, file := range partial.Files {
		equal(t, file.Path, file, whole.file(file.Path))
	}
}

func TestEqualInputGivesEqualPlans(t *testing.T) {
	cfg, f := large(20).load(t)
	before := cfg.Clone()
	first, err := plan.Build(cfg, f)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "config after planning", cfg, before)
	for range 10 {
		again, _ := plan.Build(cfg.Clone(), f)
		if !reflect.DeepEqual(again, first) {
			t.Fatal("two plans from one input differ")
		}
	}
	seen := map[string]bool{}
	for _, file := range first.Files {
		if seen[file.Path] || file.Secret && file.Mode != 0o600 {
			t.Errorf("%s is planned twice, or is a secret of mode %v", file.Path, file.Mode)
		}
		seen[file.Path] = true
	}
}
