package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// A cause is staged by one of its ways, and is undone afterwards.
type cause struct {
	name, check, says string
	script, undo      string
	dropIn            string
	instance          func(*fakecloud.Instance)
	fault             *fakecloud.Fault
}

// diagnosed waits until doctor's finding is of this check and says this. An empty check means none.
func diagnosed(t *testing.T, n *bed.Node, check, says string) {
	t.Helper()
	bed.Eventually(t, n.Patience(), func() error {
		out, code := n.Try(t, "nodeward doctor --json")
		var report struct {
			Finding struct{ Check, Detail, Remedy string }
		}
		err := json.Unmarshal([]byte(out), &report)
		if f := report.Finding; err != nil || f.Check != check || !strings.Contains(f.Detail+f.Remedy, says) || (code == 0) != (check == "") {
			return fmt.Errorf("want the finding %q that says %q, got exit code %d and %s", check, says, code, out)
		}
		return nil
	})
}

func stage(t *testing.T, n *bed.Node, causes []cause) {
	for _, c := range causes {
		t.Run(c.name, func(t *testing.T) {
			if c.dropIn != "" {
				n.WriteFile(t, "/etc/eks/nodeadm.d/staged.yaml", bed.NodeConfigDocument(c.dropIn))
				defer n.Run(t, "rm /etc/eks/nodeadm.d/staged.yaml")
			}
			if c.instance != nil {
				var before fakecloud.Instance
				n.Update(func(i *fakecloud.Instance) { before = *i; c.instance(i) })
				defer n.Update(func(i *fakecloud.Instance) { *i = before })
			}
			if c.fault != nil {
				c.fault.From = n.Instance
				defer n.Cluster.Cloud.Inject(*c.fault)()
			}
			n.Run(t, c.script)
			defer n.Run(t, c.undo)
			diagnosed(t, n, c.check, c.says)
			if testing.Verbose() {
				out, _ := n.Try(t, "nodeward doctor | sed -n '/^Cause/,$p'")
				t.Log("\n" + out)
			}
		})
	}
}

func TestDoctorOnANodeThatNeverJoined(t *testing.T) {
	t.Parallel()
	n := bed.Container(t)
	n.InstallPackage(t)
	otherCA, _ := bed.Certificate(t)
	refusing := bed.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) }))
	stage(t, n, []cause{
		{name: "IMDS is off", check: "imds", says: "--http-endpoint", fault: &fakecloud.Fault{Op: "imds:", Status: 403}},
		{name: "no user data", check: "config", says: "config check", instance: func(i *fakecloud.Instance) { i.UserData = nil }},
		{name: "a bad CIDR", check: "config", says: "cidr", dropIn: "cluster: {cidr: nonsense}"},
		{name: "no role", check: "credentials", says: "instance-profile", instance: func(i *fakecloud.Instance) { i.Role = "" }},
		{name: "a wrong clock", check: "clock", says: "chronyd", instance: func(i *fakecloud.Instance) { i.ClockAhead = time.Hour }},
		{name: "no permission", check: "aws", says: "ec2:DescribeInstances", fault: &fakecloud.Fault{Op: "ec2:", Status: 403}},
		{name: "an unknown name", check: "dns", says: "cluster.invalid", dropIn: "cluster: {apiServerEndpoint: https://cluster.invalid}"},
		{name: "a dead proxy", check: "proxy", says: "refused", script: "echo HTTPS_PROXY=http://" + bed.Address() + " >>/etc/environment", undo: "sed -i /HTTPS_PROXY/d /etc/environment"},
		{name: "a proxy of the agent's unit", check: "proxy", says: "refused", undo: "sed -i /HTTPS_PROXY/d /etc/nodeward/environment",
			script: "mkdir -p /etc/nodeward; echo HTTPS_PROXY=http://" + bed.Address() + " >>/etc/nodeward/environment"},
		{name: "a refusing proxy", check: "proxy", says: "Proxy Authentication Required", dropIn: "instance: {environment: {default: {HTTPS_PROXY: " + refusing + "}}}"},
		{name: "a closed port", check: "tcp", says: "security group", dropIn: "cluster: {apiServerEndpoint: https://" + bed.Address() + "}"},
		{name: "another CA", check: "tls", says: "not this endpoint's", dropIn: "cluster: {certificateAuthority: " + base64.StdEncoding.EncodeToString(otherCA) + "}"},
		{name: "no access entry", check: "authentication", says: "aws-auth", instance: func(i *fakecloud.Instance) { i.Access = fakecloud.Denied }},
		{name: "another cluster's name", check: "authentication", says: `named "other"`, dropIn: "cluster: {name: other}"},
		{name: "no group", check: "authorization", says: "system:nodes", instance: func(i *fakecloud.Instance) { i.Access = fakecloud.NoGroup }},
		{name: "another node name", check: "authorization", says: "SessionName", dropIn: "featureGates: {InstanceIdNodeName: true}"},
		{name: "the agent never ran", check: "cri", says: "enable --now nodeward"},
	})
}

func TestDoctorOnANodeThatBroke(t *testing.T) {
	t.Parallel()
	n := bed.Join(t)
	diagnosed(t, n, "", "")
	n.Run(t, "systemctl stop nodeward; cp /etc/containerd/config.toml /run/config.toml")
	diagnosed(t, n, "", "")
	const restore = "cp /run/config.toml /etc/containerd/config.toml; systemctl reset-failed; systemctl restart containerd"
	if bed.Soaking() {
		stage(t, n, []cause{
			{name: "kubelet hangs", check: "kubelet", says: "does not answer", script: "systemctl kill -s STOP kubelet", undo: "systemctl kill -s CONT kubelet"},
			{name: "containerd hangs", check: "cri", says: "does not answer", script: "systemctl kill -s STOP containerd", undo: "systemctl kill -s CONT containerd"},
		})
		n.Cluster.Kubectl(t, "delete", "node", n.Name)
		stage(t, n, []cause{{name: "a deleted Node", check: "kubelet", says: "has not registered", undo: "systemctl restart kubelet"}})
	}
	stage(t, n, []cause{
		{name: "version skew", check: "version", says: "1.29.0", script: "cp -a /etc/eks /run/eks; echo v1.29.0 >/etc/eks/kubelet-version.txt", undo: "rm /etc/eks/kubelet-version.txt; cp -a /run/eks /etc"},
		{name: "no CNI", check: "cni", says: "aws-node", script: "mv /etc/cni/net.d/*.conflist /run", undo: "mv /run/*.conflist /etc/cni/net.d"},
		{name: "a full disk", check: "disk", says: "/var/log/pods", script: "mount -t tmpfs -o size=4k full /var/log/pods; echo >/var/log/pods/x", undo: "umount /var/log/pods"},
		{name: "kubelet dies", check: "kubelet", says: "no-such-flag", script: "sed -i.good 's/--config=/--no-such-flag &/' /etc/eks/kubelet/environment; systemctl restart kubelet || true",
			undo: "mv /etc/eks/kubelet/environment{.good,}; systemctl reset-failed; systemctl restart kubelet"},
		{name: "no pause image", check: "pause-image", says: "missing", script: "ctr -n k8s.io images remove " + archivedPause},
		{name: "no CRI", check: "cri", says: "no-such-snapshotter", undo: restore,
			script: `sed -i "/^\[plugins.*cri.v1.images.\]/a snapshotter = 'no-such-snapshotter'" /etc/containerd/config.toml; systemctl restart containerd`},
		{name: "containerd dies", check: "cri", says: "toml", script: "echo '[' >>/etc/containerd/config.toml; systemctl restart containerd || true", undo: restore},
	})
}

func TestDoctorSpeaksOnTheConsole(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	n := bed.Container(t, bed.Installed(), bed.Instance(func(i *fakecloud.Instance) { i.Access = fakecloud.Denied }))
	bed.Eventually(t, 4*time.Minute, func() error {
		if console := n.Console(t); !strings.Contains(console, "needs an access entry") {
			return fmt.Errorf("the console has no finding:\n%s", console)
		}
		return nil
	})
}
