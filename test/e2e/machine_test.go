package e2e

import (
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// TestMachine is the one boot under QEMU that make test can afford.
func TestMachine(t *testing.T) {
	t.Parallel()
	n := bed.Machine(t, bed.Installed(), bed.InstanceStore(2), bed.Volume("/dev/xvdf"), bed.Cards(3), localStorage("RAID0"),
		bed.AgentConfig("host: {volumes: [{device: /dev/xvdf, path: /srv/data}]}"),
		bed.File("/var/lib/containerd/baked", "image"), bed.File("/srv/data/baked", "data"))
	n.WaitState(t, "ready")
	pod := n.RunPod(t)
	undisturbed := n.Undisturbed(t, "containerd", "kubelet")

	t.Run("the array holds the daemons' folders", func(t *testing.T) {
		n.Expect(t, "lsblk -no TYPE $(findmnt -no SOURCE /mnt/k8s-disks/0)", "raid0")
		wantDisks(t, n, emptyDir(pod, "/var/lib/kubelet"), n.Disks[:2]...)
		wantDisks(t, n, "/var/lib/containerd", n.Disks[:2]...)
		wantDisks(t, n, "/var/log/pods", n.Disks[:2]...)
		n.Expect(t, "cat /var/lib/containerd/baked", "image")
	})
	t.Run("a volume starts with what it hides, and is mounted again", func(t *testing.T) {
		wantDisks(t, n, "/srv/data", n.Disks[2])
		n.Run(t, "echo ' kept' >>/srv/data/baked; umount /srv/data")
		n.Until(t, "mountpoint /srv/data")
		n.Expect(t, "cat /srv/data/baked", "data kept")
	})
	t.Run("replies leave by the right card", func(t *testing.T) { wantReplies(t, n, n.Cards) })
	t.Run("routes and rules are restored", func(t *testing.T) { wantRoutesRestored(t, n) })
	t.Run("the CNI's card, routes and rules are left alone", func(t *testing.T) { wantCNILeftAlone(t, n) })

	n.WaitState(t, "ready")
	undisturbed(t)
	pod.Undisturbed(t)
}
