// Command gen writes the table of feature gates from releases of Kubernetes.
//
//	go run ./gen FILE 1.30.14 1.31.14 ...
//
// It reads their source as text, since k8s.io/kubernetes cannot be imported.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// packages are the folders, by module, that add gates to kubelet's.
var packages = [][]string{
	{"k8s.io/client-go@v0.", "features"},
	{"k8s.io/component-base@v0.", "logs/api/v1", "metrics/features", "zpages/features"},
	{"k8s.io/apiserver@v0.", "pkg/features"},
	{"k8s.io/kubernetes@v1.", "pkg/features"},
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: gen FILE RELEASE...")
	}
	if err := generate(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func generate(path string, releases []string) error {
	states, needs := map[string][]byte{}, map[string]map[string]int{}
	for i, release := range releases {
		found, err := readRelease(strings.TrimPrefix(release, "1."))
		if err != nil {
			return err
		}
		for name, state := range found.states {
			if states[name] == nil {
				states[name], needs[name] = bytes.Repeat([]byte("-"), len(releases)), map[string]int{}
			}
			states[name][i] = state
			maps.DeleteFunc(needs[name], func(other string, _ int) bool { return !slices.Contains(found.needs[name], other) })
			for _, other := range found.needs[name] {
				if needs[name][other] == 0 {
					needs[name][other] = found.minor
				}
			}
		}
	}
	var out []byte
	for _, name := range slices.Sorted(maps.Keys(states)) {
		out = fmt.Appendf(out, "%s %s", name, states[name])
		for _, other := range slices.Sorted(maps.Keys(needs[name])) {
			out = fmt.Appendf(out, " %s@%d", other, needs[name][other])
		}
		out = append(out, '\n')
	}
	return os.WriteFile(path, out, 0o644)
}

func readRelease(version string) (*gates, error) {
	found := &gates{names: map[string]string{}, states: map[string]byte{}, needs: map[string][]string{}}
	found.minor, _ = strconv.Atoi(strings.Split(version, ".")[0])
	for _, module := range packages {
		download := exec.Command("go", "mod", "download", "-json", module[0]+version)
		download.Dir, download.Stderr = os.TempDir(), os.Stderr
		answer, err := download.Output()
		if err != nil {
			return nil, fmt.Errorf("downloading %s: %w: %s", module[0]+version, err, answer)
		}
		var source struct{ Dir string }
		if err := json.Unmarshal(answer, &source); err != nil {
			return nil, err
		}
		for _, folder := range module[1:] {
			if err := found.read(filepath.Join(source.Dir, folder)); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}
