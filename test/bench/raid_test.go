package bench

import (
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
)

// TestRAID0 times init on two blank disks, which nodeadm leaves to a script. Only the first
// measure ends at the same point for both: nodeadm returns once it has started kubelet, and
// nodeward once kubelet is healthy.
func TestRAID0(t *testing.T) {
	measures := []string{"init with RAID0 to kubelet's exec, QEMU", "init with RAID0 to its return, QEMU"}
	compare(t, 3, measures, func(t *testing.T, a agent) []time.Duration {
		node := bed.Machine(t, append(a.install(t), bed.InstanceStore(2), bed.NodeConfig("instance: {localStorage: {strategy: RAID0}}"))...)
		settle(t, node)
		took := timed(t, node, "echo $start >/run/start; "+a.name+" init &>/run/init.log")
		t.Log(node.Run(t, "cut -c-200 /run/init.log"))
		node.Expect(t, "lsblk -no TYPE $(findmnt -vno SOURCE /var/lib/kubelet); systemctl is-active kubelet", "raid0\nactive")
		start := time.UnixMicro(int64(number(t, node, "cat /run/start")))
		return []time.Duration{timestamp(t, node, "kubelet.service", "Service ExecMainStartTimestamp").Sub(start), took}
	})
}
