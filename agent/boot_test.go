package agent_test

import (
	"net/http"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/systemd"
	"github.com/nodeward/nodeward/test/fakecloud"
)

func (n *node) wantSaid(words string, times int) {
	n.Helper()
	if got := n.timesSaid(words); got != times {
		n.Fatalf("%q was said %d times, want %d: %q", words, got, times, n.around.said)
	}
}

// scripts queues cloud-init's last stage, or ends it.
func (n *node) scripts(running bool) {
	n.manager.with(func() {
		n.manager.units["cloud-final.service"] = &run{State: systemd.State{Active: "inactive", Queued: running}}
		n.manager.units["basic.target"] = &run{State: systemd.State{Active: "active"}}
	})
}

func (n *node) withScript() {
	n.cloud.Default.UserData = []byte("Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: application/node.eks.aws\n\n" +
		clusterConfig() + "\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\ntrue\n--B--\n")
	n.scripts(true)
}

func TestContainerdStartsWhileTheNameIsAwaited(t *testing.T) {
	simulate(t, func(n *node) {
		name := n.cloud.Default.PrivateDNSName
		n.cloud.Default.PrivateDNSName = ""
		n.start()
		n.wait(5 * time.Second)
		n.want(api.Waiting, "PrivateDnsName")
		n.wantRestarts(1, 0)
		n.wantSaid("READY=1", 0)
		n.wait(3 * time.Minute)
		n.wantSaid("READY=1", 1)
		n.wantSaid("console the node has not joined", 1)
		if calls := n.cloud.Count("ec2:"); calls > 25 {
			n.Errorf("%d calls to EC2 in three minutes", calls)
		}
		n.cloud.Update(func() { n.cloud.Default.PrivateDNSName = name })
		n.wait(3 * time.Minute)
		n.want(api.Ready, name)
		n.wantRestarts(0, 1)
	})
}

func TestAScriptsEditYieldsToALaterChange(t *testing.T) {
	simulate(t, func(n *node) {
		n.withScript()
		n.start()
		n.wait(time.Second)
		n.want(api.Waiting, "cloud-init")
		n.wantSaid("READY=1", 1)
		edit := strings.NewReplacer(`"maxPods": 58`, `"maxPods": 25`, `"readOnlyPort": 0`, `"readOnlyPort": 10255`)
		n.write(kubeletConfig, edit.Replace(n.read(kubeletConfig)))
		n.wait(5 * time.Minute)
		n.wantRestarts(0, 0)
		n.scripts(false)
		n.wait(5 * time.Second)
		n.want(api.Ready, "adopted")
		n.boot()
		n.wantLoaded(resource.Kubelet, `"maxPods": 25`)

		n.write(dropIn, agentConfig("node: {podNetwork: overlay}"))
		n.wait(time.Minute)
		n.wantLoaded(resource.Kubelet, `"maxPods": 110`)
		n.wantLoaded(resource.Kubelet, `"readOnlyPort": 10255`)
	})
}

func TestAScriptsRefusedDropInHoldsTheNode(t *testing.T) {
	simulate(t, func(n *node) {
		n.withScript()
		n.start()
		n.wait(time.Second)
		n.write(dropIn, agentConfig("node: {taints: ['dedicated=ml:NoShedule']}"))
		n.scripts(false)
		n.wait(5 * time.Minute)
		n.want(api.Failed, "NoShedule")
		n.wantRestarts(0, 0)
		n.wantSaid("console failed", 1)
		n.write(dropIn, agentConfig("node: {taints: ['dedicated=ml:NoSchedule']}"))
		n.wait(5 * time.Second)
		n.want(api.Ready)
		n.wantRestarts(1, 1)
	})
}

func TestAFirstBootThatKillsKubeletIsMendedByADropIn(t *testing.T) {
	simulate(t, func(n *node) {
		n.write(dropIn, maxPods(13))
		n.boot()
		n.want(api.Failed, "unlucky number")
		n.wantSaid("READY=1", 1)
		n.wantSaid("console failed", 1)
		n.write(dropIn, maxPods(20))
		n.wait(2 * time.Second)
		n.want(api.Ready)
	})
}

func TestTheLastGoodGenerationBoots(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*node)
		state api.State
	}{
		"IMDS is down": {func(n *node) {
			n.cloud.Inject(fakecloud.Fault{Op: "imds:meta-data", Status: 500})
			n.cloud.Inject(fakecloud.Fault{Op: "imds:user-data", Status: 500})
		}, api.Degraded},
		"the user data is refused": {func(n *node) { n.cloud.Update(func() { n.cloud.Default.UserData = []byte(nodeConfig("cluster: 7")) }) }, api.Degraded},
		"a drop-in kills kubelet":  {func(n *node) { n.write(dropIn, maxPods(13)) }, api.Degraded},
		"a drop-in is unreadable":  {func(n *node) { n.must(os.Symlink("/no/such", n.disk+dropIn+".yaml")) }, api.Degraded},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(n *node) {
				n.write(dropIn, maxPods(20))
				n.boot()
				n.stop()
				c.spoil(n)
				n.boot()
				n.want(c.state, "Generation:1")
				n.wantLoaded(resource.Kubelet, `"maxPods": 20`)
			})
		})
	}
}

func TestStateOfAnotherInstanceIsNeverUsed(t *testing.T) {
	simulate(t, func(n *node) {
		n.write(dropIn, agentConfig("host: {files: [{path: /etc/secret, mode: '0600', content: hunter2}]}"))
		n.boot()
		n.stop()
		n.write("/var/lib/kubelet/pki/kubelet.key", "key")
		n.must(os.Remove(n.disk + dropIn))
		other := n.cloud.Launch(netip.MustParseAddr("10.0.0.99"))
		n.cloud.Update(func() { other.UserData, n.cloud.Default = n.cloud.Default.UserData, other })
		n.write("/sys/devices/virtual/dmi/id/board_asset_tag", other.ID)
		restore := n.cloud.Inject(fakecloud.Fault{Op: "imds:meta-data", Status: 500})
		n.boot()
		n.want(api.Waiting, "IMDS")
		if n.loaded(resource.Containerd)+n.loaded(resource.Kubelet) != "" {
			n.Fatal("a daemon runs on the other instance's config")
		}
		restore()
		n.wait(time.Minute)
		n.want(api.Ready, other.PrivateDNSName, "Generation:1")
		if left := n.read("/etc/secret") + n.read("/var/lib/kubelet/pki/kubelet.key"); left != "" {
			n.Errorf("the other instance's %q is still there", left)
		}
	})
}

func TestAnUpgradeRestartsNothing(t *testing.T) {
	simulate(t, func(n *node) {
		n.boot()
		n.write("/sys/devices/system/cpu/online", "0-63") // The same config now gives another plan.
		n.start()
		n.wait(5 * time.Minute)
		n.wantRestarts(0, 0)
		n.want(api.Ready, "Pending:["+kubeletConfig)
		before := n.loaded(resource.Kubelet)
		if n.boot(); n.loaded(resource.Kubelet) == before {
			n.Error("the boot did not let the new plan in")
		}
		n.want(api.Ready, "Pending:[]")
	})
}

func TestABootThatNeverComesUpGoesBack(t *testing.T) {
	for name, content := range map[string]string{
		"kubelet never answers": maxPods(12),
		"a volume is missing":   agentConfig("host: {volumes: [{device: /dev/xvdi, path: /var/lib/containerd}]}"),
		"a secret is far away":  agentConfig("host: {files: [{path: /etc/token, mode: '0600', content: {ssm: /token}}]}"),
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(n *node) {
				n.write(dropIn, maxPods(20))
				n.boot()
				n.stop()
				n.write(dropIn, content)
				n.cloud.Inject(fakecloud.Fault{Op: "ssm:", Status: 500})
				n.boot()
				n.wait(5 * time.Minute)
				n.want(api.Degraded, "Generation:1", "rolled back")
				n.wantLoaded(resource.Kubelet, `"maxPods": 20`)
			})
		})
	}
}

func TestHookWaitsForASecretAndHasNotFailed(t *testing.T) {
	simulate(t, func(n *node) {
		n.cloud.PutParameter("/key", "a long secret")
		mend := n.cloud.Inject(fakecloud.Fault{Op: "ssm:", Status: http.StatusInternalServerError})
		n.write(dropIn, agentConfig("hooks: {beforeStart: [cat /etc/key]}, host: {files: [{path: /etc/key, content: {ssm: /key}}]}"))
		n.boot()
		n.want(api.Waiting, "the secret of the file /etc/key", "ssm:GetParameter")
		mend()
		n.wait(2 * time.Minute)
		n.want(api.Ready)
	})
}
