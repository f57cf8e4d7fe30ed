package config_test

import (
	"bytes"
	"encoding/base64"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/ctrconfig"
)

func containerdValue(t *testing.T, c config.Config, plugin string, path ...string) any {
	t.Helper()
	tree, err := ctrconfig.Parse(c.Node.Containerd.Config)
	if err != nil {
		t.Fatal(err)
	}
	return ctrconfig.Plugin(plugin, path...).Get(tree)
}

func TestExpectedResults(t *testing.T) {
	plain := loadOne("plain", readFile(t, inputs, "plain.yaml"), config.Options{}).Config
	equal(t, plain.Agent.Node.Labels, map[string]string{"team": "pears"})
	// How each file's config differs from plain.yaml's.
	differences := map[string]func(c *config.Config){
		"part-type-typo.mime": func(c *config.Config) { c.Agent.Node.Labels = nil },
		"misspelt-key.yaml":   func(c *config.Config) { c.Agent.Node.Labels = nil },
		"flag-quoted.yaml": func(c *config.Config) {
			c.Agent.Node.Labels["tier"], c.Node.Kubelet.Flags = "batch", []string{"--v=3"}
		},
		"flag-two-in-one.yaml": func(c *config.Config) { c.Node.Kubelet.Flags = []string{"--v=3"} },
		"flag-percent.yaml": func(c *config.Config) {
			c.Node.Kubelet.Flags = []string{"--eviction-hard=memory.available<5%,nodefs.available<10%"}
		},
		"taints-in-two-parts.mime": func(c *config.Config) {
			c.Agent.Node.Taints = []string{"gpu=yes:NoSchedule", "dedicated=batch:NoSchedule"}
		},
		"kubelet-unknown-field.yaml": func(c *config.Config) { c.Node.Kubelet.Config = config.Tree{"maxPod": int64(40)} },
		"maxpods-override.yaml":      func(c *config.Config) { c.Node.Kubelet.Config = config.Tree{"maxPods": int64(110)} },
		"cidr-not-at-zero.yaml":      func(c *config.Config) { c.Node.Cluster.CIDR = "10.100.0.128/25" },
		"cidr-ipv6.yaml":             func(c *config.Config) { c.Node.Cluster.CIDR = "fd12:3456:789a::/108" },
		"cidr-ipv6-trailing.yaml":    func(c *config.Config) { c.Node.Cluster.CIDR = "fd12:3456:789a::10:0/108" },
	}
	for _, columns := range table(t, "expected.tsv") {
		file, check, boot, message, result := columns[0], columns[1], columns[2], columns[3], columns[4]
		t.Run(file, func(t *testing.T) {
			data := readFile(t, inputs, file)
			got := loadOne("user-data", data, kubelet134)
			t.Log(got.Faults.Err())
			if check != "any" && (len(got.Faults) == 0) != (check == "pass") {
				t.Fatalf("config check should %s", check)
			}
			if refuses := len(got.Faults.Fatal()) > 0; refuses != (boot == "refuses") {
				t.Fatalf("refuses is %v, but the node %s", refuses, boot)
			}
			if len(got.Faults) > 0 && !regexp.MustCompile(message).MatchString(got.Faults.Err().Error()) {
				t.Errorf("no fault matches %q", message)
			}
			if boot == "refuses" {
				return
			}
			want := plain.Clone()
			if !strings.Contains(result, "team=pears") && !bytes.Contains(data, []byte("team=pears")) {
				want.Agent.Node.Labels = nil
			}
			if differ := differences[file]; differ != nil {
				differ(&want)
			}
			if strings.Contains(result, "max_concurrent_downloads 7") {
				equal(t, containerdValue(t, got.Config, ctrconfig.Images, "max_concurrent_downloads"), int64(7))
			}
			if strings.HasPrefix(file, "toml-") {
				want.Node.Containerd = got.Config.Node.Containerd
			}
			equal(t, got.Config, want)
		})
	}
}

// TestProvisionersOutput reads what other tools emit, from a folder beside the repository.
func TestProvisionersOutput(t *testing.T) {
	files, _ := filepath.Glob("../../../shared/userdata/*.*")
	if len(files) == 0 {
		t.Skip("no samples in ../shared/userdata")
	}
	ca := loadOne("plain", readFile(t, inputs, "plain.yaml"), config.Options{}).Config.Node.Cluster.CertificateAuthority
	faults := map[string]string{
		"giantswarm-ignition-pointer.json":           "Ignition",
		"hybrid-nodes.yaml":                          "hybrid nodes",
		"terraform-bottlerocket.toml":                "Bottlerocket",
		"terraform-windows.ps1":                      "Windows",
		"karpenter-al2023-three-parts.mime":          "clusterEndpoint: unknown field",
		"karpenter-al2023-2024-generated-first.mime": "clusterEndpoint: unknown field",
	}
	for _, file := range slices.DeleteFunc(files, func(f string) bool { return strings.HasSuffix(f, ".tsv") }) {
		name := filepath.Base(file)
		t.Run(name, func(t *testing.T) {
			text := strings.NewReplacer("%s=%s", "a=b", "%s", "c").Replace(string(readFile(t, file)))
			text = regexp.MustCompile(`certificateAuthority: .*`).ReplaceAllString(text, "certificateAuthority: "+base64.StdEncoding.EncodeToString(ca))
			fragment := !strings.Contains(text, "cidr: ")
			got := loadOne(name, []byte(text), config.Options{Fragment: fragment})
			if want := faults[name]; want != "" {
				if len(got.Faults) != 1 || !strings.Contains(got.Faults[0].Error(), want) {
					t.Fatalf("got %v; want one fault about %q", got.Faults.Err(), want)
				}
				return
			}
			equal(t, got.Faults.Err(), nil)
			equal(t, got.Documents, strings.Contains(text, "kind: NodeConfig"))
			equal(t, got.Scripts, strings.Contains(text, "x-shellscript") || strings.HasPrefix(text, "#!"))
			for _, taint := range []string{"karpenter.sh/unregistered", "example.com/not-ready"} {
				has := slices.ContainsFunc(got.Config.Agent.Node.Taints, func(s string) bool { return strings.HasPrefix(s, taint) })
				equal(t, has, got.Documents && strings.Contains(text, taint))
			}
		})
	}
}
