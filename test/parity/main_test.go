// Package parity runs nodeward and AWS's nodeadm on the same node with the same
// user data, and compares the configuration that each leaves in effect. It is
// skipped without NODEADM and NODEADM_RUNTIME.
package parity

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

func TestMain(m *testing.M) {
	if bed.HaveNodeadm() {
		bed.Main(m)
	}
	os.Exit(m.Run())
}

// launch is all that the two agents go by.
type launch struct {
	userData, instanceType string
	kubeletMinor           int
	cpus, gibibytes        int
	nvidia                 bool
	// dropIn is a NodeConfig for /etc/eks/nodeadm.d, if any.
	dropIn string
}

func ordinary(userData string) launch {
	return launch{userData: userData, instanceType: "m5.large", kubeletMinor: 34, cpus: 2, gibibytes: 8}
}

// stage is a node that has both agents, and runs neither by itself.
type stage struct{ *bed.Node }

func newStage(t *testing.T, options ...bed.Option) stage {
	t.Helper()
	options = append(options, bed.Nodeadm(t), bed.File("/usr/local/bin/afresh", afresh),
		bed.Bake("dpkg -x "+bed.PackagePath+" /opt/nodeward; cp /opt/nodeward/usr/bin/nodeward /usr/bin"),
		bed.Instance(func(i *fakecloud.Instance) {
			i.Metadata["network/interfaces/macs/"+i.NICs[0].MAC+"/ipv6s"] = "2001:db8::10"
		}))
	return stage{bed.Container(t, options...)}
}

func (s stage) ca() string { return base64.StdEncoding.EncodeToString(s.Cluster.CA) }

// afresh CPUS GIBIBYTES AGENT makes the node as new, and has the agent configure
// it while the node looks to be of that size.
const afresh = `#!/bin/bash -e
rm -rf /etc/{kubernetes,containerd,soci-snapshotter-grpc,nodeward,eks/kubelet,eks/image-credential-provider/config.json} \
	/etc/systemd/system.conf.d /etc/systemd/system/*service.d/{environment,10-soci-snapshotter}.conf \
	/run/systemd/resolved.conf.d /var/lib/kubelet/*kubeconfig /{run,var/lib}/nodeward
printf '127.0.0.1 localhost.\n' >/etc/hosts
systemctl reset-failed
mount -t tmpfs none /sys/devices/system
cd /sys/devices/system
mkdir -p memory/memory0 $(seq -f cpu/cpu%.0f $1)
echo 1-$1 >cpu/online
echo 1 >memory/memory0/online
printf '%x\n' $(($2 << 30)) >memory/block_size_bytes
echo "MemTotal: $(($2 << 20)) kB" >meminfo
mount --bind meminfo /proc/meminfo
timeout 30 $3 init --skip run --config-source imds://user-data --config-source file:///etc/eks/nodeadm.d
`

// run returns what is in effect after one agent has had the launch.
func (s stage) run(t *testing.T, agent string, l launch) (effect, error) {
	t.Helper()
	s.Update(func(i *fakecloud.Instance) { i.UserData, i.Type = []byte(l.userData), l.instanceType })
	script := fmt.Sprintf("rm -f /usr/bin/nvidia-container-runtime /etc/eks/nodeadm.d/*; echo v1.%d.1 >/etc/eks/kubelet-version.txt\n", l.kubeletMinor)
	if l.nvidia {
		script += "touch /usr/bin/nvidia-container-runtime\n"
	}
	if l.dropIn != "" {
		script += "echo " + bed.Quote(l.dropIn) + " >/etc/eks/nodeadm.d/extra.yaml\n"
	}
	if out, code := s.Try(t, script+fmt.Sprint("unshare --mount afresh ", l.cpus, " ", l.gibibytes, " ", agent)); code != 0 {
		lines := strings.Split(out, "\n")
		return nil, fmt.Errorf("%s refuses: %s", agent, strings.Join(lines[max(len(lines)-4, 0):], "\n"))
	}
	return s.effect(t), nil
}

// compare fails the test for each difference that is not a listed one. It reports
// whether nodeadm took the launch at all.
func (s stage) compare(t *testing.T, l launch) bool {
	t.Helper()
	theirs, err := s.run(t, "nodeadm", l)
	if err != nil {
		t.Log(err)
		return false
	}
	ours, err := s.run(t, "nodeward", l)
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range unlisted(ours, theirs) {
		t.Errorf("%s:\n nodeward: %s\n nodeadm:  %s", key, ours[key], theirs[key])
	}
	return true
}
