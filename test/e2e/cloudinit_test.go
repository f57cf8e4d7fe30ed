package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// underBothOrders runs a test with cloud-init's units in Debian's order and in Amazon Linux's.
// Only the order named by quick, if any, is part of make test.
func underBothOrders(t *testing.T, quick string, test func(t *testing.T, order bed.Option)) {
	t.Parallel()
	for name, order := range map[string]bed.Option{"Debian": bed.CloudInit(), "Amazon": bed.AmazonOrder()} {
		t.Run(name, func(t *testing.T) {
			if name != quick {
				bed.Soak(t)
			}
			t.Parallel()
			test(t, order)
		})
	}
}

// wantBooted waits for the whole boot, and checks that no script or job was lost on the way.
func wantBooted(t *testing.T, n *bed.Node, maxPods int64) {
	t.Helper()
	n.Until(t, "test -e /run/cloud-init/result.json")
	n.Expect(t, "jq -c .v1.errors /run/cloud-init/result.json; [ $(jq '.v1.errors|length' /run/cloud-init/result.json) = 0 ] || cat /var/log/cloud-init-output.log", "[]")
	n.WaitState(t, "ready")
	n.Expect(t, "systemctl is-system-running --wait || systemctl --failed", "running")
	n.Expect(t, "journalctl -b -q -g 'ordering cycle' || true", "")
	bed.Eventually(t, n.Patience(), func() error {
		if pods := n.WaitReady(t).Status.Capacity.Pods().Value(); pods != maxPods {
			return fmt.Errorf("kubelet takes %d pods, want %d", pods, maxPods)
		}
		return nil
	})
}

// wantStarts checks how often systemd has started each daemon in this boot.
func wantStarts(t *testing.T, n *bed.Node, containerd, kubelet int) {
	t.Helper()
	n.Expect(t, `journalctl --sync; for unit in containerd kubelet; do
		journalctl -b -q -o cat UNIT=$unit.service JOB_TYPE=start JOB_TYPE=restart JOB_RESULT=done | grep -c ^Started || true
	done`, fmt.Sprintf("%d\n%d", containerd, kubelet))
}

func TestAScriptsEditSurvives(t *testing.T) {
	underBothOrders(t, "Amazon", func(t *testing.T, order bed.Option) {
		n := bed.Container(t, bed.Installed(), order, bed.Script(`set -e
			! systemctl is-active kubelet || exit 1
			config=/etc/kubernetes/kubelet/config.json
			edited=$(jq '.maxPods = 33' $config)
			sleep 1; echo "$edited" >$config; sleep 1`))
		wantBooted(t, n, 33)
		wantStarts(t, n, 1, 1)
		if diff, _ := n.Try(t, "nodeward diff"); !strings.Contains(diff, "maxPods") {
			t.Errorf("diff does not show the edit:\n%s", diff)
		}
		n.Run(t, "rm /etc/kubernetes/kubelet/config.json")
		n.Until(t, "jq -e '.maxPods == 33' /etc/kubernetes/kubelet/config.json")

		n.Reboot(t)
		wantBooted(t, n, 33)
		n.WriteFile(t, "/etc/eks/nodeadm.d/pods.yaml", bed.NodeConfigDocument("kubelet: {config: {maxPods: 44}}"))
		wantBooted(t, n, 44)
	})
}

func TestAScriptCallsNodeadm(t *testing.T) {
	underBothOrders(t, "Debian", func(t *testing.T, order bed.Option) {
		n := bed.Container(t, bed.Installed(), order, bed.NodeConfig("kubelet: {config: {maxPods: 21}}"), bed.Script(`set -ex
			nodeadm config check
			[ "$(nodeadm -d config dump -c imds://user-data | jq .spec.kubelet.config.maxPods)" = 21 ]
			nodeadm init
			systemctl is-active containerd && systemctl is-active kubelet || exit 1
			nodeadm init --config-source imds://user-data --config-cache /run/eks/nodeadm/config.json
			nodeadm init --skip config
			[ "$(nodeadm config dump -c file:///dev/null --config-cache /run/eks/nodeadm/config.json | jq .spec.kubelet.config.maxPods)" = 21 ]`))
		wantBooted(t, n, 21)
		wantStarts(t, n, 1, 1)
	})
}

// The script is all the user data there is, and works out a config of its own.
func TestAScriptSuppliesTheConfig(t *testing.T) {
	underBothOrders(t, "", func(t *testing.T, order bed.Option) {
		n := bed.Container(t, bed.Installed(), order, bed.UserData(func(n *bed.Node) string {
			return "#!/bin/bash -ex\ncat >/tmp/config.yaml <<END\n" + n.Cluster.NodeConfig() +
				"  kubelet: {config: {maxPods: $((20 + 2))}}\nEND\nnodeadm init -c file:///tmp/config.yaml\nrm /tmp/config.yaml\nsystemctl is-active kubelet\n"
		}))
		wantBooted(t, n, 22)
		wantStarts(t, n, 1, 1)
		n.Reboot(t)
		wantBooted(t, n, 22)
	})
}

// The script edits kubelet's config before bootstrap.sh, as AWS's guides do, and after it, as eksctl does.
func TestBootstrapScript(t *testing.T) {
	underBothOrders(t, "Debian", func(t *testing.T, order bed.Option) {
		n := bed.Container(t, bed.Installed(), order, bed.UserData(func(n *bed.Node) string {
			return fmt.Sprintf(`#!/bin/bash -ex
				config=/etc/kubernetes/kubelet/kubelet-config.json
				sed -i '/"apiVersion"/a "clusterDomain": "orchard.local",' $config
				/etc/eks/bootstrap.sh %s --apiserver-endpoint %s --b64-cluster-ca %s --dns-cluster-ip 10.9.0.10 \
					--kubelet-extra-args '--node-labels="team=pears,tier=batch" --register-with-taints=gpu:PreferNoSchedule'
				systemctl is-active kubelet
				echo "$(jq '.maxPods = 35' $config)" >$config
				systemctl daemon-reload; systemctl restart kubelet`,
				n.Cluster.Name, n.Cluster.Endpoint, base64.StdEncoding.EncodeToString(n.Cluster.CA))
		}))
		wantBooted(t, n, 35)
		wantStarts(t, n, 1, 2)
		if node := n.WaitReady(t); node.Labels["tier"] != "batch" || !strings.Contains(fmt.Sprint(node.Spec.Taints), "gpu") {
			t.Errorf("the Node has %v and %v", node.Labels, node.Spec.Taints)
		}
		n.Expect(t, "nodeadm config dump | jq -r '.spec.kubelet.config.clusterDomain // empty'", "orchard.local")
		n.Reboot(t)
		wantBooted(t, n, 35)
		n.RunPod(t).Exec(t, "grep 'nameserver 10.9.0.10' /etc/resolv.conf && grep orchard.local /etc/resolv.conf")
	})
}

func TestBootstrapAsksEKSForTheRest(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	n := bed.Container(t, bed.Installed(), bed.UserData(func(*bed.Node) string { return "" }))
	if out := n.Run(t, "/etc/eks/bootstrap.sh --dry-run orchard; ! systemctl is-active kubelet"); !strings.Contains(out, "name: orchard") {
		t.Errorf("a dry run prints:\n%s", out)
	}
	if out, code := n.Try(t, "/etc/eks/bootstrap.sh orchard --kubelet-extra-args --register-with-taints=a=b"); code == 0 || !strings.Contains(out, "taint") {
		t.Errorf("a bad taint gives the exit code %d and:\n%s", code, out)
	}
	n.Run(t, "/etc/eks/bootstrap.sh "+n.Cluster.Name+"; systemctl is-active kubelet")
	n.WaitState(t, "ready")
	daemons := n.Undisturbed(t, "containerd", "kubelet")
	n.Run(t, "/etc/eks/bootstrap.sh "+n.Cluster.Name)
	n.RunPod(t).Exec(t, "grep 'nameserver 172.20.0.10' /etc/resolv.conf")
	daemons(t)
}
