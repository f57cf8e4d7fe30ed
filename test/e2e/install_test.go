package e2e

import (
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// TestInstallBesideAReadOnlyUsr installs a bare binary as on Flatcar. The instance has neither
// user data nor a role, so it joins only if the sources reach the agent, and the variables both
// the agent and kubelet's token.
func TestInstallBesideAReadOnlyUsr(t *testing.T) {
	t.Parallel()
	const source = `/srv/100% "my" $POOL\ ${x} é;.yaml`
	n := bed.Container(t, bed.Instance(func(i *fakecloud.Instance) { i.Role, i.UserData = "", nil }))
	n.WriteFile(t, source, n.Cluster.NodeConfig())
	n.Run(t, "dpkg -x "+bed.PackagePath+" /root/download; mount --bind /usr /usr; mount -o remount,bind,ro /usr")
	key, secret, token := n.Instance.Credentials()
	install := "AWS_ACCESS_KEY_ID=" + key + " AWS_SECRET_ACCESS_KEY=" + secret + " AWS_SESSION_TOKEN=" + token +
		" ODD=" + bed.Quote(awkwardText) + " /root/download/usr/bin/nodeward install -e ODD -e AWS_SESSION_TOKEN -c " + bed.Quote(source)

	n.Run(t, install+" --dry-run; test ! -e /opt/bin/nodeward")
	if out := n.Run(t, "umask 077; "+install); strings.Contains(out, secret) {
		t.Errorf("install prints a secret:\n%s", out)
	}
	n.Expect(t, "stat -c %a /etc/nodeward/environment /opt/bin", "600\n755")
	n.Run(t, "systemctl start nodeward")
	n.WaitReady(t)
	n.Expect(t, `grep -z ^ODD= /proc/$(systemctl show --value -p MainPID nodeward)/environ | tr -d '\0'`, "ODD="+awkwardText)
	n.Expect(t, "/opt/bin/nodeward status --json | jq -r '.sources[0].uri'", source)
	n.Expect(t, "/opt/bin/nodeadm config dump | jq -r .spec.cluster.name", n.Cluster.Name)

	daemons, agent := n.Undisturbed(t, "containerd", "kubelet"), n.Undisturbed(t, "nodeward")
	n.Expect(t, install, "Nothing to do.")
	n.Expect(t, "/opt/bin/nodeward install", "Nothing to do.")
	agent(t)
	n.Run(t, "/opt/bin/nodeward install -e ODD= | grep 'restart *nodeward'")
	n.Run(t, "/opt/bin/nodeward uninstall; test ! -e /etc/systemd/system/nodeward.service")
	n.Run(t, "/opt/bin/nodeward token --cluster-name bed")
	daemons(t)
}

// TestInstallFromABootScript does what user data does to try nodeward on a stock EKS image.
func TestInstallFromABootScript(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	n := bed.Container(t, bed.Nodeadm(t), bed.AmazonOrder(), bed.Script("dpkg -i "+bed.PackagePath),
		bed.Bake("systemctl enable nodeadm-config nodeadm-run"))
	n.WaitReady(t)
	n.WaitState(t, "ready")
	n.Run(t, "grep 'command: /usr/bin/nodeward' /var/lib/kubelet/kubeconfig")
}

// TestBakedOverNodeadm boots an image that was built as the Packer example builds it.
func TestBakedOverNodeadm(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	n := bed.Container(t, bed.Nodeadm(t), bed.AmazonOrder(), bed.Script("! systemctl is-active kubelet && touch /run/was-first"),
		bed.Bake("systemctl enable nodeadm-boot-hook nodeadm-config nodeadm-run"), bed.Installed())
	wantTwoBoots(t, n)
	n.Until(t, "journalctl -b -u nodeadm-run | grep Finished")
}
