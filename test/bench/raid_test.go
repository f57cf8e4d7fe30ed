package bench

import (
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
)

// TestRAID0 times init on two blank disks, which nodeadm leaves to a script.
func TestRAID0(t *testing.T) {
	compare(t, 3, []string{"init with RAID0 on two disks, QEMU"}, func(t *testing.T, a agent) []time.Duration {
		node := bed.Machine(t, append(a.install(t), bed.InstanceStore(2), bed.NodeConfig("instance: {localStorage: {strategy: RAID0}}"))...)
		settle(t, node)
		took := timed(t, node, a.name+" init")
		node.Expect(t, "lsblk -no TYPE $(findmnt -vno SOURCE /var/lib/kubelet); systemctl is-active kubelet", "raid0\nactive")
		return []time.Duration{took}
	})
}
