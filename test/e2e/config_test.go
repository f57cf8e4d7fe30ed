package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// TestConfigCommands runs them as a pull request's check would: with no root and no network.
func TestConfigCommands(t *testing.T) {
	t.Parallel()
	options := []bed.Option{bed.Installed(), bed.Bake("systemctl disable nodeward"),
		bed.File("/in/d/1.yaml", bed.NodeConfigDocument("kubelet: {flags: [--pod-infra-container-image=a]}")),
		bed.File("/in/d/2.yaml", bed.AgentConfigDocument("registries: {a.io: {auth: {username: a, password: hush}}}")),
		bed.File("/in/al2.sh", "#!/bin/sh\n/etc/eks/bootstrap.sh a --kubelet-extra-args --network-plugin=cni"),
	}
	for _, file := range []string{"plain.yaml", "misspelt-key.yaml", "tab-indent.yaml", "gzip.gz", "gzip-1gb.gz"} {
		options = append(options, bed.File("/in/"+file, readInput(t, file)))
	}
	n := bed.Container(t, options...)
	for _, c := range []struct {
		script string
		code   int
		want   string
	}{
		{"nodeward config check plain.yaml", 0, "is valid"},
		{"nodeward config check - <gzip.gz", 0, "is valid"},
		{"nodeadm config check --config-source file:///in/plain.yaml -c file:///in/d", 0, "is valid"},
		{"nodeward config check misspelt-key.yaml", 1, `misspelt-key.yaml:12: spec.kubelet.flgas: unknown field; did you mean "flags"?`},
		{"nodeward config check --json misspelt-key.yaml 2>/dev/null | jq -c '[.valid, .boots, .faults[0].line]'", 1, "[false,true,12]"},
		{"nodeward config check --json plain.yaml | jq -c '[.valid, .boots, .faults]'", 0, "[true,true,[]]"},
		{"nodeward config check d", 1, "pass --fragment"},
		{"nodeward config check d --fragment --kubelet-version 1.34", 0, "is valid"},
		{"nodeward config check d --fragment --kubelet-version v1.35.1", 1, "d/1.yaml:4: spec.kubelet.flags: --pod-infra-container-image was removed"},
		{"nodeward config check al2.sh", 1, "al2.sh:2: bootstrap.sh --kubelet-extra-args: --network-plugin was removed"},
		{"nodeward config check missing.yaml", 2, "missing.yaml"},
		{"nodeward config check --kubelet-version latest plain.yaml", 80, "such as 1.34"},
		{`python3 -c 'import os; exit(os.wait4(os.spawnvp(os.P_NOWAIT, "nodeward", "nodeward config check gzip-1gb.gz".split()), 0)[2].ru_maxrss > 100 << 10)'`, 0, "limit"},
		{"nodeward config dump plain.yaml d", 0, "password: <redacted>"},
		{"nodeward config dump tab-indent.yaml", 1, "tab-indent.yaml:10"},
		{"nodeadm config dump -c file:///in/gzip.gz | jq -r .spec.kubelet.flags[0]", 0, "--node-labels=team=pears"},
		{"nodeadm config dump -c file:///in/gzip.gz -o /tmp/new/dump.json && nodeward config check /tmp/new", 0, "is valid"},
		{"nodeward config schema | jq -c '[.oneOf[].title]'", 0, `["NodeConfig","AgentConfig"]`},
		{"LOCAL_DISKS=raid0 /etc/eks/bootstrap.sh --dry-run a --kubelet-extra-args '--v 2' | nodeward config dump -", 0, "strategy: RAID0"},
		{"/etc/eks/bootstrap.sh --help", 0, "--b64-cluster-ca"},
		{"/etc/eks/bootstrap.sh a", 1, "only root"},
	} {
		out, code := n.Try(t, fmt.Sprintf("cd /in; unshare --net setpriv --reuid 65534 --regid 65534 --clear-groups bash -o pipefail -c %s", bed.Quote(c.script)))
		if code != c.code || !strings.Contains(out, c.want) {
			t.Errorf("%s: want the exit code %d and %q, got %d:\n%s", c.script, c.code, c.want, code, out)
		}
	}
}
