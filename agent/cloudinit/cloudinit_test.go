package cloudinit

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/nodeward/nodeward/agent/systemd"
)

func TestRunning(t *testing.T) {
	const plain = "users: [default]\ngrowpart: {mode: auto}\napt: {preserve_sources_list: true}\npackage_upgrade: false\nruncmd: []\n"
	late := []string{final}
	for name, c := range map[string]struct {
		queued        []string
		scripts       bool
		path, content string
		want          bool
	}{
		"disabled or over":            {scripts: true},
		"a script":                    {queued: late, scripts: true, want: true},
		"the root volume grows":       {queued: []string{final, "cloud-init.service"}, want: true},
		"under the stage's new name":  {queued: []string{final, "cloud-init-network.service"}, want: true},
		"a plain image":               {queued: late, path: "etc/cloud/cloud.cfg", content: plain},
		"the image runs a command":    {queued: late, path: "etc/cloud/cloud.cfg.d/9.cfg", content: "runcmd: [ls]", want: true},
		"the image upgrades packages": {queued: late, path: "etc/cloud/cloud.cfg", content: "repo_upgrade: security", want: true},
		"a key of the future":         {queued: late, path: "etc/cloud/cloud.cfg", content: "frobnicate: {now: true}", want: true},
		"a template":                  {queued: late, path: "etc/cloud/cloud.cfg", content: "## template: jinja\n{% if x %}", want: true},
		"a baked script":              {queued: late, path: "var/lib/cloud/scripts/per-boot/x.sh", content: "ls", want: true},
		"vendor data":                 {queued: late, path: "var/lib/cloud/instance/vendor-data.txt", content: "#!/bin/sh", want: true},
		"empty vendor data":           {queued: late, path: "var/lib/cloud/instance/vendor-data.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			if path := filepath.Join(root, c.path); c.path != "" {
				if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(c.content), 0o644) != nil {
					t.Fatal("cannot write", path)
				}
			}
			state := func(unit string) systemd.State { return systemd.State{Queued: slices.Contains(c.queued, unit)} }
			if got := Running(root, c.scripts, state); got != c.want {
				t.Errorf("Running = %v", got)
			}
		})
	}
}
