package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

var badReplies = map[string]fakecloud.Fault{
	"401":     {Status: http.StatusUnauthorized},
	"404":     {Status: http.StatusNotFound},
	"429":     {Status: http.StatusTooManyRequests},
	"500":     {Status: http.StatusInternalServerError},
	"empty":   {Empty: true},
	"stalled": {Stall: true},
	"cut":     {Cut: true},
}

// bootRequests are those that a node which needs S3 and SSM cannot boot without.
var bootRequests = []string{
	"imds:api/token", "imds:dynamic/instance-identity", "imds:user-data", "imds:meta-data/mac", "imds:meta-data/local-ipv4",
	"imds:meta-data/network", "imds:meta-data/iam", "ec2:DescribeInstances", "s3:GetObject", "ssm:GetParameter",
}

func spoil(n *bed.Node, fault fakecloud.Fault, op string, times int) (end func()) {
	fault.Op, fault.From, fault.Times = op, n.Instance, times
	return n.Cluster.Cloud.Inject(fault)
}

func holdUserData(n *bed.Node) (release func()) {
	return spoil(n, badReplies["500"], "imds:user-data", 0)
}

// remoteConfig has a node take one file from S3, and that file's content from SSM.
type remoteConfig struct{ name string }

const remoteFile = "/etc/remote"

func (r remoteConfig) option() bed.Option {
	return bed.AgentConfig("sources: [s3://faults/" + r.name + "]\nrestarts: {spread: 0s}")
}

func (r remoteConfig) put(cloud *fakecloud.Cloud, content string) {
	parameter := "/faults/" + r.name + "/" + content
	cloud.PutParameter(parameter, content)
	cloud.Update(func() {
		cloud.Objects["faults/"+r.name] = []byte(bed.AgentConfigDocument(fmt.Sprintf("host: {files: [{path: %s, content: {ssm: %s}}]}", remoteFile, parameter)))
	})
}

func TestFaultBadReplies(t *testing.T) {
	t.Parallel()
	for name, fault := range badReplies {
		t.Run(name, func(t *testing.T) {
			if name != "404" {
				bed.Soak(t)
			}
			t.Parallel()
			remote, cloud, dice := remoteConfig{name}, bed.Shared(t).Cloud, faultDice(t)
			remote.put(cloud, "first")

			// At boot each request fails: in the full form, more often than the SDK tries it.
			v := bootVictim(t, bed.Container, remote.option(), bed.BeforeBoot(func(n *bed.Node) {
				for _, op := range bootRequests {
					times := faultCount(1, 4+dice.IntN(3))
					if fault.Stall {
						times = 2 // Each costs a timeout.
					}
					spoil(n, fault, op, times)
				}
			}))
			v.wantConverged(t)
			v.Expect(t, "cat "+remoteFile, "first")
			wantStarts(t, v.Node, 1, 1)
			v.runPod(t)

			// Then all fail, under the running agent and under a new one.
			steady := v.steady(t)
			before := v.status(t)
			end := spoil(v.Node, fault, "", 0)
			remote.put(cloud, "second")
			for _, provoke := range []string{"true", "systemctl restart --no-block nodeward; sleep 1; until nodeward history; do sleep 0.1; done"} {
				v.Run(t, provoke)
				if out, code := v.Try(t, "nodeward reconcile"); code == 0 {
					t.Fatalf("reconcile succeeds with no source to be read: %s", out)
				}
				v.Run(t, "rm "+remoteFile)
				v.Until(t, "grep -x first "+remoteFile)
				if now := v.status(t); now.Generation != before.Generation || now.Rejected != nil || !now.Serving() {
					t.Fatalf("the outage has changed the node: %+v", now)
				}
			}
			end()
			v.hurry(t)
			bed.Eventually(t, 4*v.Patience(), func() error {
				if got := v.ReadFile(t, remoteFile); got != "second" {
					return fmt.Errorf("the change in S3 has not come: %s", got)
				}
				return nil
			})
			v.wantConverged(t)
			steady(t)
		})
	}
}

// TestFaultBootWithoutS3 also has SSM and EC2 down.
func TestFaultBootWithoutS3(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	remote := remoteConfig{"down"}
	remote.put(bed.Shared(t).Cloud, "first")
	v := newVictim(t, remote.option())
	v.Run(t, "rm "+remoteFile)
	v.PowerCut(t)
	var ends []func()
	for _, service := range []string{"s3:", "ssm:", "ec2:"} {
		ends = append(ends, spoil(v.Node, badReplies["500"], service, 0))
	}
	v.Start(t)
	v.WaitReady(t)
	v.WaitState(t, "degraded", "s3://faults/down")
	v.Expect(t, "cat "+remoteFile, "first")
	v.pod.WaitRunning(t)
	steady := v.steady(t)
	for _, end := range ends {
		end()
	}
	v.wantConverged(t)
	steady(t)
}

// TestFaultBootWithoutIMDS boots on stored state only where the firmware vouches for it. A
// container has no firmware, so the agent is shown a folder in its place.
func TestFaultBootWithoutIMDS(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	const tag = "/etc/dmi/board_asset_tag"
	v := newVictim(t)
	v.WriteFile(t, tag, "i-0fffffffffffffff0\n")
	v.WriteFile(t, "/etc/systemd/system/nodeward.service.d/dmi.conf",
		"[Service]\nTemporaryFileSystem=/sys/devices/virtual\nBindReadOnlyPaths=/sys/devices/virtual/net /etc/dmi:/sys/devices/virtual/dmi/id\n")
	v.Run(t, "systemctl stop nodeward; rm -r /etc/kubernetes "+editionDir)
	v.PowerCut(t)
	end := spoil(v.Node, badReplies["500"], "imds:", 0)
	v.Start(t)
	v.WaitState(t, "waiting", "waiting for IMDS")
	v.Expect(t, "sleep 20; systemctl is-active kubelet || true", "inactive") // For longer than the agent's grace.

	v.WriteFile(t, tag, v.ID+"\n")
	v.WaitState(t, "degraded", "IMDS")
	v.Expect(t, "systemctl is-active containerd kubelet; cat "+editionDir+"/always", "active\nactive\n1")
	steady := v.steady(t)
	end()
	v.WaitReady(t)
	v.pod.WaitRunning(t)
	v.wantConverged(t)
	steady(t)
}
