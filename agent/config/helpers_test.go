package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/ctrconfig"
)

const inputs = "../../test/inputs"

func readFile(t testing.TB, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func loadOne(name string, data []byte, opts config.Options) config.Result {
	return config.Load([]config.Layer{{Name: name, Data: data}}, opts)
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

var kubelet134 = config.Options{Kubelet: config.Version{Major: 1, Minor: 34}}

// table returns the rows below a table's head.
func table(t testing.TB, name string) (rows [][]string) {
	t.Helper()
	for line := range strings.Lines(string(readFile(t, inputs, name))) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows[1:]
}

// node and agent return a document whose spec starts on line 4.
func node(spec string) string  { return document(config.NodeAPIVersion, config.NodeKind, spec) }
func agent(spec string) string { return document(config.AgentAPIVersion, config.AgentKind, spec) }

func document(apiVersion, kind, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nspec:\n  %s\n", apiVersion, kind, strings.ReplaceAll(spec, "\n", "\n  "))
}

// loadSpecs loads a cluster's details, and then each text as a layer: 1.yaml, 2.yaml and so on.
func loadSpecs(t testing.TB, opts config.Options, texts ...string) config.Result {
	t.Helper()
	cluster, _, _ := strings.Cut(string(readFile(t, inputs, "plain.yaml")), "  kubelet:")
	layers := []config.Layer{{Name: "cluster.yaml", Data: []byte(cluster)}}
	for i, text := range texts {
		layers = append(layers, config.Layer{Name: fmt.Sprintf("%d.yaml", i+1), Data: []byte(text)})
	}
	return config.Load(layers, opts)
}

// meaning is a config with its TOML parsed, so that spelling does not count.
func meaning(t testing.TB, c config.Config) []any {
	t.Helper()
	toml, err := ctrconfig.Parse(c.Node.Containerd.Config)
	if err != nil {
		t.Fatal(err)
	}
	c.Node.Containerd.Config = ""
	return []any{c, toml}
}
