package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// tokenLife is that of kubelet's tokens on a node with shortTokens.
const tokenLife = 3 * time.Second

// shortTokens works because a token ends with the keys that signed it.
func shortTokens() bed.Option {
	return bed.Instance(func(i *fakecloud.Instance) { i.CredentialLife = tokenLife })
}

// wantFreshToken outwaits a token that is newer than kubelet's, and then gives kubelet work that it must report.
func wantFreshToken(t *testing.T, n *bed.Node) {
	t.Helper()
	const expiry = "date +%s -d $(/usr/bin/nodeward token --cluster-name bed | jq -r .status.expirationTimestamp)"
	n.Until(t, `[ "$(date +%s)" -gt `+n.Run(t, expiry)+" ]")
	n.RunPod(t)
}

// A packageManager is the scripts that take a package through its life.
type packageManager struct{ install, upgrade, remove string }

func TestDebOnALiveNode(t *testing.T) {
	t.Parallel()
	install := "dpkg -i " + bed.PackagePath
	n := bed.Container(t, shortTokens())
	wantPackageLife(t, n, packageManager{install, install, "dpkg --purge nodeward"})
	n.Expect(t, "find /var/lib -path '*nodeward*' | wc -l", "0")
}

// wantPackageLife follows a node without nodeadm from before the package to after it.
func wantPackageLife(t *testing.T, n *bed.Node, manager packageManager) {
	t.Helper()
	n.Run(t, "export AWS_SECRET_ACCESS_KEY=builder; "+manager.install)
	n.Expect(t, "systemctl is-enabled nodeward; systemctl is-active nodeward kubelet || true", "enabled\ninactive\ninactive")
	n.Expect(t, "ls -d /etc/nodeward /var/lib/nodeward 2>/dev/null || true", "")
	n.Expect(t, "systemd-analyze verify --man=no nodeward.service nodeward-ready.service kubelet.service containerd.service runtime.slice", "")
	n.Run(t, "systemctl start nodeward")
	n.WaitReady(t)
	daemons, pod := n.Undisturbed(t, "containerd", "kubelet"), n.RunPod(t)
	step := func(script string) {
		t.Helper()
		t.Log(n.Run(t, script))
		daemons(t)
		pod.Undisturbed(t)
	}

	agent := n.Undisturbed(t, "nodeward")
	n.Expect(t, "nodeward install --from-package", "Nothing to do.")
	agent(t)

	before := n.Invocation(t, "nodeward")
	step(manager.upgrade)
	if n.Invocation(t, "nodeward") == before {
		t.Error("the upgrade did not restart the agent")
	}
	n.WaitState(t, "ready")

	step(manager.remove)
	n.Expect(t, "systemctl show --value -p LoadState -p ActiveState nodeward", "not-found\ninactive")
	wantFreshToken(t, n)

	step(manager.install)
	n.WaitState(t, "ready")
	n.Expect(t, "systemctl show -p Wants multi-user.target | grep -c kubelet || true", "0")

	// A node that has lost its agent still comes back from a reboot.
	step(manager.remove)
	n.PowerCut(t)
	n.Start(t)
	n.WaitReady(t)
	pod.WaitRunning(t)
}

// TestTakeOverFromNodeadm follows an EKS image: nodeadm's boot, nodeward's, and nodeadm's again.
func TestTakeOverFromNodeadm(t *testing.T) {
	t.Parallel()
	unit := func(name, order, command string) bed.Option {
		return bed.File("/etc/systemd/system/"+name+".service", "[Unit]\n"+order+
			"\n[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=sh -ec '"+command+"'\n[Install]\nWantedBy=multi-user.target\n")
	}
	n := bed.Container(t, bed.Nodeadm(t), shortTokens(),
		unit("between", "Requires=nodeadm-config.service\nAfter=nodeadm-config.service\nBefore=nodeadm-run.service",
			"test -s /etc/eks/kubelet/environment; sleep 2; ! systemctl is-active kubelet"),
		unit("after", "Requires=nodeadm-run.service\nAfter=nodeadm-run.service", "systemctl is-active kubelet"),
		bed.Bake("systemctl enable nodeadm-config nodeadm-run between after"))
	booted := func() {
		t.Helper()
		n.WaitReady(t)
		n.Expect(t, "systemctl is-system-running --wait >/dev/null || true; systemctl is-active between after", "active\nactive")
	}
	booted()
	// logind's drop-in is among kubelet's config, which stays.
	const snapshot = `cd /; find usr/bin/node* etc/eks/bootstrap.sh* etc/systemd etc/tmpfiles.d usr/lib/systemd usr/lib/modules-load.d \
		! -type d ! -path '*/logind.conf.d/*' -printf '%p %M %s %T@ %l.\n' | sort`
	original := n.Run(t, snapshot)
	n.Run(t, "ctr -n k8s.io images import --local /etc/eks/pause.tar") // The AMI has it imported.
	daemons, pod := n.Undisturbed(t, "containerd", "kubelet"), n.RunPod(t)

	t.Log(n.Run(t, "dpkg -i "+bed.PackagePath))
	n.WaitState(t, "ready", `"pending"`, "/var/lib/kubelet/kubeconfig")
	n.Run(t, "nodeward reconcile; grep 'command: aws' /var/lib/kubelet/kubeconfig; nodeadm version | grep nodeward")
	n.Expect(t, "systemctl is-enabled udev-net-manager@.service || true", "masked")
	n.Expect(t, "systemd-analyze verify --man=no nodeadm-{boot-hook,config,run}.service", "")
	daemons(t)
	pod.Undisturbed(t)

	n.PowerCut(t)
	n.Start(t)
	booted()
	if status := n.WaitState(t, "ready"); strings.Contains(status, `"pending"`) {
		t.Errorf("changes are still pending after a boot:\n%s", status)
	}
	n.Run(t, "grep 'command: /usr/bin/nodeward' /var/lib/kubelet/kubeconfig")
	pod.WaitRunning(t)
	daemons = n.Undisturbed(t, "containerd", "kubelet", "between", "after")

	t.Log(n.Run(t, "dpkg --remove nodeward; test -e /run/nodeadm/init"))
	wantFreshToken(t, n)
	daemons(t)
	pod.Undisturbed(t)

	n.PowerCut(t)
	n.Start(t)
	booted()
	n.WriteFile(t, "/tmp/original", original+"\n")
	n.Expect(t, snapshot+" | diff /tmp/original - || true", "")
}
