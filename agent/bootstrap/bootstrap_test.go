package bootstrap

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
)

func translate(args []string, env map[string]string) (config.Config, error) {
	o, err := Parse(args, func(name string) string { return env[name] })
	if err != nil {
		return config.Config{}, err
	}
	documents, err := o.Documents(func(path string) ([]byte, error) {
		if path != "/my.toml" {
			return nil, fs.ErrNotExist
		}
		return []byte("oom_score = 1\n[plugins.\"io.containerd.grpc.v1.cri\"]\nsandbox_image = \"SANDBOX_IMAGE\"\n"), nil
	})
	if err != nil {
		return config.Config{}, err
	}
	result := config.Load([]config.Layer{{Name: "bootstrap.sh", Data: documents}}, config.Options{})
	return result.Config, result.Faults.Err()
}

func TestFlagsBecomeConfig(t *testing.T) {
	got, err := translate([]string{
		"--apiserver-endpoint", "https://api.example.com", "orchard\r", "--dns-cluster-ip=10.0.0.10,10.0.0.11",
		"--kubelet-extra-args", `--node-labels="a=b,c=d" --register-with-taints=gpu:NoSchedule  --max-pods 20`,
		"--use-max-pods", "false", "--service-ipv6-cidr", "fd00::/108", "--local-disks", "raid0",
		"--enable-docker-bridge", "true", "--container-runtime", "containerd", "--containerd-config-file", "/my.toml",
	}, map[string]string{"LOCAL_DISKS": "mount", "MOUNT_BPF_FS": "false"})
	if err != nil {
		t.Fatal(err)
	}
	if toml := got.Node.Containerd.Config; !strings.Contains(toml, "oom_score = 1") || strings.Contains(toml, "SANDBOX") {
		t.Errorf("containerd's config is %q", toml)
	}
	want := config.Config{
		Node: config.NodeSpec{
			Cluster:    config.Cluster{Name: "orchard", APIServerEndpoint: "https://api.example.com", CIDR: "fd00::/108"},
			Containerd: got.Node.Containerd,
			Instance:   config.Instance{LocalStorage: config.LocalStorage{Strategy: config.RAID0}},
			Kubelet:    config.Kubelet{Config: config.Tree{"clusterDNS": []any{"10.0.0.10", "10.0.0.11"}}, Flags: []string{"--max-pods=20"}},
		},
		Agent: config.AgentSpec{
			Node:      config.Node{Labels: map[string]string{"a": "b", "c": "d"}, Taints: []string{"gpu:NoSchedule"}},
			Bootstrap: &config.Bootstrap{IPFamily: "ipv6", NoMaxPods: true},
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestTheNameStandsAnywhere(t *testing.T) {
	for _, line := range []string{"orchard", "orchard --use-max-pods true", "--ip-family ipv4 orchard other", "--new value orchard", "--new orchard"} {
		if got, err := translate(strings.Fields(line), nil); err != nil || got.Node.Cluster.Name != "orchard" {
			t.Errorf("%s: got %q, %v", line, got.Node.Cluster.Name, err)
		}
	}
}

func TestBadCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"--use-max-pods false":                            "name is missing",
		"a --b64-cluster-ca --apiserver-endpoint b":       "--b64-cluster-ca has no value",
		"a --b64-cluster-ca ca-bundle":                    "not base64",
		"a --ip-family ipv5":                              "want ipv4 or ipv6",
		"a --ip-family ipv4 --service-ipv6-cidr fd00::/8": "needs --ip-family ipv6",
		"a --container-runtime dockerd":                   "only containerd",
		"a --containerd-config-file /none":                "does not exist",
		"a --local-disks raid5":                           "raid0, raid10 or mount",
		"a --kubelet-extra-args '--v=2":                   "not closed",
		"a --dry-run=false":                               "takes no value",
	} {
		if _, err := translate(strings.Fields(line), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("orchard\n--kubelet-extra-args\n--v=2 'a b'\n--dns-cluster-ip=1,2\n--new\nvalue")
	f.Fuzz(func(t *testing.T, lines string) {
		if c, err := translate(strings.Split(lines, "\n"), nil); err == nil && (c.Node.Cluster.Name == "" || c.Agent.Bootstrap == nil) {
			t.Fatalf("accepted as %+v", c)
		}
	})
}

// Provisioners edit the wrapper as they would the script that it stands in for.
func TestEditsToTheWrapperCount(t *testing.T) {
	for edit, want := range map[string]string{
		``: "--v=2 true",
		`s/KUBELET_EXTRA_ARGS=$2/KUBELET_EXTRA_ARGS="$2 --max-pods=142"/`: "--v=2 --max-pods=142 true",
		`/^set -o errexit/a\\nUSE_MAX_PODS=false`:                         "--v=2 false",
		`/^KUBELET_EXTRA_ARGS=/a KUBELET_EXTRA_ARGS+=" --max-pods=9"`:     "--v=2 --max-pods=9 true",
		`s/^USE_MAX_PODS=.*/USE_MAX_PODS=false/`:                          "--v=2 false",
	} {
		bin := t.TempDir()
		if err := os.WriteFile(filepath.Join(bin, "nodeward"), []byte("#!/bin/sh\necho \"$*: $KUBELET_EXTRA_ARGS $USE_MAX_PODS\""), 0o755); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("bash", "-ec", `PATH=$0:$PATH; bash <(sed "$1" ../../units/bootstrap.sh) orchard --kubelet-extra-args --v=2 --ip-family ipv4`, bin, edit)
		if got, err := cmd.CombinedOutput(); string(got) != "bootstrap orchard --ip-family ipv4: "+want+"\n" {
			t.Errorf("%s: got %q, %v; want %q", edit, got, err, want)
		}
	}
}
