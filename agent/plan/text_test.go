package plan_test

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/coreos/go-systemd/v22/unit"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/ctrconfig"
	"github.com/nodeward/nodeward/agent/plan"
	"github.com/nodeward/nodeward/agent/plan/containerd"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource/format"
)

// withAnyText plans with awkward text wherever put places it, past the checks
// of Load, and has check compare what comes back out.
func withAnyText(t *testing.T, put func(*config.Config, string), check func(p built, text string) bool) {
	t.Helper()
	cfg, f := scene{}.load(t)
	pieces := rapid.SampledFrom([]string{
		" ", "\t", "\n", "\\", "\\\n", `"`, "'", "'''", "`", "$", "${HOME}", "%", "%h", "#", ";", "=", ": ", "@", "é", "\u2028",
		"a", "0", "true", "- ", "\n[Service]\nExecStartPre=/bin/false\n", "\n[plugins]\n",
	})
	rapid.Check(t, func(r *rapid.T) {
		text, cfg := strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(r, "text"), ""), cfg.Clone()
		put(&cfg, text)
		p, err := plan.Build(cfg, f)
		if err != nil || !check(built{p, t}, text) {
			r.Fatalf("%q did not stay text: %v", text, err)
		}
	})
}

func TestFlagsStayText(t *testing.T) {
	withAnyText(t, func(cfg *config.Config, text string) { cfg.Node.Kubelet.Flags = []string{"--a=" + text, "--b"} },
		func(p built, text string) bool {
			args := p.args()
			return slices.Equal(args[len(args)-2:], []string{"--a=" + text, "--b"}) && len(format.ParseEnvironment(p.text(kubelet.EnvironmentPath))) == 1
		})
}

func TestVariablesStayText(t *testing.T) {
	withAnyText(t, func(cfg *config.Config, text string) {
		cfg.Node.Instance.Environment = map[string]map[string]string{"kubelet": {"A": strings.ReplaceAll(text, "@", ""), "PASSWORD": text}}
	}, func(p built, text string) bool {
		options, err := unit.DeserializeOptions(strings.NewReader(p.text("/etc/systemd/system/kubelet.service.d/environment.conf")))
		if err != nil || len(options) != 2 || strings.Contains(strings.ReplaceAll(options[0].Value, "%%", ""), "%") {
			return false
		}
		open, _ := strconv.Unquote(strings.ReplaceAll(options[0].Value, "%%", "%"))
		secrets := format.ParseEnvironment(p.text("/etc/nodeward/environment.d/kubelet.service"))
		return open == "A="+strings.ReplaceAll(text, "@", "") && len(secrets) == 1 && secrets["PASSWORD"] == text
	})
}

func TestPasswordsStayText(t *testing.T) {
	withAnyText(t, func(cfg *config.Config, text string) {
		cfg.Agent.Registries = map[string]config.Registry{"r.example": {Auth: &config.Auth{Username: text, Password: config.Secret{Literal: text + "."}}}}
	}, func(p built, text string) bool {
		auth := []string{"registry", "configs", "r.example", "auth"}
		return p.plugin(ctrconfig.Images, append(auth, "username")...) == text && p.plugin(ctrconfig.Images, append(auth, "password")...) == text+"."
	})
}

func TestMirrorsStayInTheirFile(t *testing.T) {
	withAnyText(t, func(cfg *config.Config, text string) {
		inline := ctrconfig.Config{}
		ctrconfig.Plugin(ctrconfig.Images, "registry", "mirrors", "../"+text, "endpoint").Set(inline, []any{"https://m.example/" + text})
		toml, _ := format.TOML.Encode(inline)
		cfg.Node.Containerd.Config = string(toml)
	}, func(p built, text string) bool {
		tree, err := format.TOML.Parse(p.file(containerd.HostsDir + "/.._" + strings.ReplaceAll(text, "/", "_") + "/hosts.toml").Content)
		hosts, _ := tree["host"].(format.Tree)
		return err == nil && len(tree) == 1 && len(hosts) == 1
	})
}

func TestClusterNameStaysText(t *testing.T) {
	withAnyText(t, func(cfg *config.Config, text string) { cfg.Node.Cluster.Name = "a" + text }, func(p built, text string) bool {
		var kubeconfig struct {
			Users []struct {
				User struct{ Exec struct{ Args []string } }
			}
		}
		return yaml.Unmarshal(p.file(kubelet.KubeconfigPath).Content, &kubeconfig) == nil &&
			slices.Equal(kubeconfig.Users[0].User.Exec.Args[3:5], []string{"--cluster-name", "a" + text})
	})
}

// What config hides from output must not be where anyone can read it.
func TestSensitiveTextIsInPrivateFilesOnly(t *testing.T) {
	cfg, f := scene{node: `
instance: {environment: {default: {https_proxy: "me:s3cret1@proxy", GH_TOKEN: s3cret2}, kubelet: {DB_PASSWD: s3cret3, AWS_SECRET_ACCESS_KEY: s3cret4}}}
` + fragment(`plugins."io.containerd.grpc.v1.cri".registry.configs."r.example".auth.identitytoken = "s3cret5"`)}.load(t)
	p, err := plan.Build(cfg, f)
	if secrets := config.Sensitive(cfg); err != nil || len(secrets) != 5 {
		t.Fatal(secrets, err)
	}
	for _, file := range p.Files {
		if bytes.Contains(file.Content, []byte("s3cret")) && !file.Secret {
			t.Errorf("%s shows a secret", file.Path)
		}
	}
}
