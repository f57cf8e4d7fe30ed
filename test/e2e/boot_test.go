package e2e

import (
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// bootFiles are what every boot writes, at nodeadm's paths.
var bootFiles = []string{
	"/etc/containerd/config.toml",
	"/etc/containerd/base-runtime-spec.json",
	"/etc/kubernetes/kubelet/config.json",
	"/etc/kubernetes/pki/ca.crt",
	"/etc/eks/kubelet/environment",
	"/etc/eks/image-credential-provider/config.json",
	"/var/lib/kubelet/kubeconfig",
}

const pinnedPause = "ctr -n k8s.io images list name==localhost/kubernetes/pause:latest | grep io.cri-containerd.pinned=pinned"

// TestInstallAndStart follows one node from dpkg -i on. Nothing after its start may restart a
// daemon or a pod.
func TestInstallAndStart(t *testing.T) {
	t.Parallel()
	n := bed.Container(t)
	n.Expect(t, "command -v aws || echo none", "none")
	n.InstallPackage(t)
	n.Run(t, "systemctl start nodeward")
	n.Expect(t, "systemctl is-active containerd kubelet", "active\nactive")
	node := n.WaitReady(t)
	n.WaitState(t, "ready")
	n.Run(t, "nodeward status; systemctl start nodeward-ready")

	if want := "aws:///us-west-2a/" + n.ID; node.Spec.ProviderID != want {
		t.Errorf("provider ID %q, want %q", node.Spec.ProviderID, want)
	}
	if pods := node.Status.Capacity.Pods().Value(); pods != 58 {
		t.Errorf("an m4.xlarge takes %d pods, want 58", pods)
	}
	daemons, pod := n.Undisturbed(t, "containerd", "kubelet"), n.RunPod(t)
	pod.Exec(t, "grep 'nameserver 172.20.0.10' /etc/resolv.conf")
	step := func(name string, run func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			run(t)
			n.WaitState(t, "ready")
			daemons(t)
			pod.Undisturbed(t)
		})
	}

	step("endpoints", func(t *testing.T) { wantEndpoints(t, n, true) })
	step("repair", func(t *testing.T) {
		for _, path := range bootFiles {
			look := "{ stat -c %a " + path + "; cat " + path + "; } | sha256sum"
			before := n.Run(t, look)
			for _, damage := range []string{"echo '} broken [' >", "rm ", "chmod 777 "} {
				n.Run(t, damage+path)
				n.Until(t, `[ "$(`+look+`)" = `+bed.Quote(before)+" ]")
			}
		}
	})
	step("pause image", func(t *testing.T) {
		n.Run(t, pinnedPause+"; ctr -n k8s.io images delete localhost/kubernetes/pause:latest")
		n.Until(t, pinnedPause)
	})
	step("tag", func(t *testing.T) {
		n.Update(func(i *fakecloud.Instance) { i.Tags["nodeward:label:team"] = "payments" })
		n.WaitLabel(t, "tags.nodeward.dev/team", "payments")
	})

	stamps := "stat -c '%n %i %z' " + strings.Join(bootFiles, " ")
	written := n.Run(t, stamps)
	for name, script := range map[string]string{
		"init beside the agent":  "nodeward init",
		"init without the agent": "systemctl stop nodeward; nodeward init; systemctl start nodeward",
		"agent restart":          "systemctl restart nodeward",
	} {
		step(name, func(t *testing.T) {
			n.Run(t, script)
			n.Expect(t, stamps, written)
		})
	}
	n.WaitLabel(t, "tags.nodeward.dev/team", "payments")
}

// TestBakedImage boots an image that has the package, twice.
func TestBakedImage(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]bed.Option{
		"containerd 2 and Debian's cloud-init":       {bed.CloudInit()},
		"containerd 1 and Amazon Linux's cloud-init": {bed.Containerd1(), bed.AmazonOrder()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantTwoBoots(t, bed.Container(t, append(options, bed.Installed())...))
		})
	}
}

func TestBakedMachine(t *testing.T) {
	bed.Soak(t)
	wantTwoBoots(t, bed.Machine(t, bed.Installed(), bed.CloudInit()))
}

func wantTwoBoots(t *testing.T, n *bed.Node) {
	for boot := range 2 {
		if boot > 0 {
			n.Reboot(t)
		}
		n.WaitReady(t)
		n.WaitState(t, "ready")
		n.RunPod(t)
		n.Expect(t, "systemctl is-system-running --wait || systemctl --failed", "running")
		n.Expect(t, "journalctl -qb --grep 'ordering cycle' || true", "")
		n.Expect(t, "journalctl -qb -o cat --grep '^Started (kubelet|containerd|nodeward).service' | wc -l", "3")
	}
}

// wantEndpoints checks what a live agent serves, on a node that is ready or is not.
func wantEndpoints(t *testing.T, n *bed.Node, ready bool) {
	t.Helper()
	readyz, gauge := "503", "0"
	if ready {
		readyz, gauge = "200", "1"
	}
	for path, want := range map[string]string{"/healthz": "200", "/readyz": readyz} {
		if code, body := n.Get(t, path); code != want {
			t.Errorf("%s: %s %s, want %s", path, code, body, want)
		}
	}
	if _, metrics := n.Get(t, "/metrics"); !strings.Contains(metrics, "\nnodeward_ready "+gauge+"\n") {
		t.Errorf("/metrics lacks nodeward_ready %s:\n%s", gauge, metrics)
	}
}

func TestContainerdAtAnotherSocket(t *testing.T) {
	t.Parallel()
	const env = "export CONTAINERD_ADDRESS=/run/other/containerd.sock; "
	n := bed.Join(t, bed.NodeConfig(`containerd: {config: "[grpc]\naddress = '/run/other/containerd.sock'"}`))
	n.WaitState(t, "ready")
	n.Run(t, env+pinnedPause+"; ctr -n k8s.io images delete localhost/kubernetes/pause:latest")
	n.Until(t, env+pinnedPause)
	n.Until(t, "nodeward doctor")
}
