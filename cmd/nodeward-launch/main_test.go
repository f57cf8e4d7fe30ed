package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/test/fakecloud"
)

const (
	// plain is a NodeConfig with the details of the cluster orchard, and the label team=pears.
	plain       = "../../test/inputs/plain.yaml"
	clusterFile = "testdata/cluster.yaml"
	agentHeader = "apiVersion: nodeward.dev/v1alpha1\nkind: AgentConfig\nspec:\n"
	nodeHeader  = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n"
	// eksctlHeader is three lines.
	eksctlHeader = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: orchard, region: us-west-2}\n"
)

var (
	formats  = []string{"mime", "cloud-config", "ignition"}
	checksum = strings.Repeat("ab", 32)
)

func format(name string) []string {
	return []string{"--format", name, "--binary-url", "https://example.com/nodeward", "--binary-checksum", checksum}
}

// tester is a testing.T or a rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

type outcome struct {
	code     int
	out, err string
}

func launch(stdin string, args ...string) outcome {
	var out, err bytes.Buffer
	code := run(context.Background(), args, streams{strings.NewReader(stdin), &out, &err})
	return outcome{code, out.String(), err.String()}
}

// generate runs userdata on plain, then stdin.
func generate(stdin string, args ...string) outcome {
	return launch(stdin, append([]string{"userdata", "-f", plain, "-f", "-"}, args...)...)
}

func (o outcome) ok(t tester) string {
	t.Helper()
	if o.code != 0 {
		t.Fatalf("exit %d: %s%s", o.code, o.out, o.err)
	}
	return o.out
}

// refused wants a failure that says each of these things, and no output.
func (o outcome) refused(t tester, says ...string) {
	t.Helper()
	if o.code == 0 || o.out != "" {
		t.Fatalf("exit %d, want a refusal; output: %s", o.code, o.out)
	}
	contains(t, o.err, says...)
}

func contains(t tester, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func equal[T any](t tester, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		g, _ := json.Marshal(got)
		w, _ := json.Marshal(want)
		t.Fatalf("\n got %s\nwant %s", g, w)
	}
}

func fromJSON[T any](t tester, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// decoded returns all that user data holds, which must have no fault.
func decoded(t tester, data string, args ...string) (c config.Config, scripts []string) {
	t.Helper()
	v := fromJSON[view](t, launch(data, append([]string{"decode", "--json", "--show-secrets"}, args...)...).ok(t))
	equal(t, v.Faults, nil)
	for _, part := range v.Parts {
		if part.Type == "text/x-shellscript" {
			scripts = append(scripts, part.Body)
		}
	}
	return *v.Config, scripts
}

// checked loads layers as config check does.
func checked(t tester, texts ...string) config.Config {
	t.Helper()
	var layers []config.Layer
	for _, text := range texts {
		layers = append(layers, config.Layer{Name: "user data", Data: []byte(text)})
	}
	result := config.Load(layers, config.Options{})
	equal(t, result.Faults, nil)
	return result.Config
}

func readFile(t tester, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(data)
}

func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// startCloud points AWS at a fake, as a person with keys and a region.
func startCloud(t testing.TB) *fakecloud.Cloud {
	cloud, _ := fakecloud.Start(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "AKIAOPERATOR")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	t.Setenv("AWS_REGION", "us-west-2")
	return cloud
}

// TestMain keeps the tests that start no fake from finding any AWS.
func TestMain(m *testing.M) {
	os.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://127.0.0.1:1")
	os.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
	m.Run()
}
