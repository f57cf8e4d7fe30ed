package install

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A tree maps paths to content, or to "-> " and a link's target.
type tree map[string]string

var eksImage = tree{
	"/etc/os-release":                        "ID=\"amzn\"\nID_LIKE=\"fedora\"\nVERSION_ID=\"2023\"\n",
	"/usr/bin/nodeadm":                       "AWS's binary",
	"/etc/eks/bootstrap.sh":                  "#!/bin/sh\n# Use nodeadm, or nodeward.\nexit 1\n",
	"/etc/udev/rules.d/90-eks.rules":         "RUN+=udev-net-manager",
	adminUnits + "kubelet.service":           "ExecStart=/usr/bin/kubelet $NODEADM_KUBELET_ARGS",
	adminUnits + "udev-net-manager@.service": "cards",
	adminUnits + "nodeadm-boot-hook.service": "hook",
	adminUnits + "nodeadm-config.service":    "config",
	adminUnits + nodeadmRun:                  "run",
	wantedDir + nodeadmRun:                   "-> " + adminUnits + nodeadmRun,
}

// An image is the root of a tree on disk.
type image string

func newImage(t testing.TB, trees ...tree) image {
	t.Helper()
	i := image(t.TempDir())
	i.add(t, trees...)
	return i
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (i image) add(t testing.TB, trees ...tree) {
	t.Helper()
	for _, files := range trees {
		for path, content := range files {
			path = string(i) + path
			check(t, os.MkdirAll(filepath.Dir(path), 0o755))
			check(t, os.RemoveAll(path))
			if link, ok := strings.CutPrefix(content, "-> "); ok {
				check(t, os.Symlink(link, path))
			} else {
				check(t, os.WriteFile(path, []byte(content), 0o750))
			}
		}
	}
}

// read returns each file's content, and after that its mode.
func (i image) read(t testing.TB) tree {
	t.Helper()
	files := tree{}
	check(t, filepath.Walk(string(i), func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, string(i))
		if link, linkErr := os.Readlink(path); linkErr == nil {
			files[name] = "-> " + link
		} else if content, readErr := os.ReadFile(path); readErr == nil {
			files[name] = fmt.Sprintf("%s mode %o", content, info.Mode())
		}
		return err
	}))
	return files
}

// want checks that each file holds the words, or for "" that there is none.
func (i image) want(t *testing.T, words tree) {
	t.Helper()
	files := i.read(t)
	for path, want := range words {
		if got := files[path]; !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func (i image) wantJust(t *testing.T, want tree) {
	t.Helper()
	all := i.read(t)
	for path := range all {
		all[path] = ""
	}
	maps.Copy(all, want)
	i.want(t, all)
}

func (i image) target() Target { return Target{Root: string(i), Out: io.Discard} }

func (i image) try(t testing.TB, target Target, settings Settings) (string, error) {
	var out strings.Builder
	target.Out, settings.Program = &out, string(newImage(t, tree{"/download": "our binary"}))+"/download"
	err := Install(t.Context(), target, settings)
	return out.String(), err
}

func (i image) install(t testing.TB, settings Settings) string {
	t.Helper()
	out, err := i.try(t, i.target(), settings)
	check(t, err)
	return out
}
