package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

func TestAPlantedSecretShowsNowhere(t *testing.T) {
	t.Parallel()
	const planted = "pl4nted"
	bed.Shared(t).Cloud.PutParameter("/planted", planted+"-in-ssm")
	n := bed.Join(t,
		bed.File("/etc/planted", planted+"-in-a-file"),
		bed.NodeConfig(`instance: {environment: {default: {HTTPS_PROXY: "http://me:`+planted+`-proxy@`+bed.Address()+`", NO_PROXY: `+bed.HostIP+`}}}`),
		bed.AgentConfig(`
registries:
  one.example.com: {auth: {username: ci, password: `+planted+`-literal}}
  two.example.com: {auth: {username: ci, password: {ssm: /planted}}}
host:
  files: [{path: /etc/example.key, mode: "0600", content: {file: /etc/planted}}]`))
	n.WaitState(t, "ready")

	// Drift in a secret file, a refused change with a secret in it, and another program that logs two.
	n.Run(t, "echo "+planted+"-edit >>/etc/example.key")
	n.Until(t, "! grep -e -edit /etc/example.key")
	n.WriteFile(t, "/etc/eks/nodeadm.d/bad.yaml", bed.AgentConfigDocument("registries: {three.example.com: {auth: {username: ci, password: ["+planted+"-refused}}}"))
	n.WaitState(t, "degraded", "bad.yaml")
	n.Run(t, `nodeward pause 1m; echo `+planted+`-paused >>/etc/example.key
		printf 'MESSAGE=chatter `+planted+`-in-ssm `+planted+`-literal\nUNIT=kubelet.service\nOBJECT_SYSTEMD_UNIT=kubelet.service\n' | logger --journald
		journalctl --sync; nodeward bundle -o /run/b.tgz; mkdir /run/b; tar -C /run/b -xf /run/b.tgz --strip-components=1`)
	n.Expect(t, "stat -c %a /run/b.tgz", "600")
	n.Run(t, "! nodeward bundle -o /run/b.tgz")
	n.Run(t, "grep -F 'chatter <redacted> <redacted>' /run/b/journal/kubelet.log; grep -q '^Cause: *degraded' /run/b/nodeward/doctor.txt")
	n.Run(t, "cd /run/b; grep -q cri containerd/plugins.txt; grep -q pause containerd/images.txt; grep -q degraded nodeward/status.json; grep -q one.example.com nodeward/config.yaml")
	n.Run(t, "cd /run/b; grep -q clusterDNS files/etc/kubernetes/kubelet/config.json; grep -q 'left out' files/etc/containerd/config.toml")

	_, metrics := n.Get(t, "/metrics")
	outputs := map[string]string{
		"metrics": metrics, "journal": n.Journal(t, "nodeward"), "console": n.Console(t),
		"Node and Events": n.Cluster.Kubectl(t, "describe", "node", n.Name),
		"bundle":          n.Run(t, "grep -ra '' /run/b"),
		"unit properties": n.Run(t, "systemctl show; systemctl show nodeward kubelet containerd"),
	}
	for _, command := range []string{"status", "status --json", "diff", "diff --json", "history", "history --json", "doctor", "doctor --json", "config check", "config dump"} {
		outputs[command], _ = n.Try(t, "nodeward "+command)
	}
	n.Run(t, "rm /etc/eks/nodeadm.d/bad.yaml")
	outputs["a whole dump"] = n.Run(t, "nodeward config dump")
	for name, output := range outputs {
		for line := range strings.Lines(output) {
			if strings.Contains(line, planted) || strings.Contains(line, base64.StdEncoding.EncodeToString([]byte("ci:"+planted[:6]))) {
				t.Errorf("%s has the secret: %s", name, line)
			}
		}
	}
}
