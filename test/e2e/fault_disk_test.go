package e2e

import (
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// smallDisk puts the agent's state and the edition's files on a disk that a test can fill.
// kubelet's own is another, or it would evict the pod.
const smallDisk = `mkdir /mnt/disk; mount -t tmpfs -o size=2M disk /mnt/disk
	for dir in /var/lib/nodeward /etc/kubernetes ` + editionDir + `; do
		mkdir -p $dir /mnt/disk$dir; mount --bind /mnt/disk$dir $dir
	done`

func TestFaultDisk(t *testing.T) {
	t.Parallel()
	for name, disk := range map[string]struct{ spoil, mend, words string }{
		"full":      {"cat /dev/zero >>/mnt/disk/filler || true", "rm /mnt/disk/filler", "no space left"},
		"read-only": {"mount -o remount,ro /mnt/disk", "mount -o remount,rw /mnt/disk", "read-only file system"},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "full" {
				bed.Soak(t)
			}
			t.Parallel()
			v := &victim{edition: 1, Node: bed.Container(t, bed.File(editionPath, edition(1)))}
			v.InstallPackage(t)

			// A first boot says why it cannot go on, and goes on when it can.
			v.Run(t, smallDisk+"\n"+disk.spoil+"\nsystemctl start --no-block nodeward")
			v.WaitState(t, "failed", disk.words)
			v.Expect(t, "systemctl is-active kubelet || true", "inactive")
			v.Run(t, disk.mend)
			v.wantConverged(t)
			wantStarts(t, v.Node, 1, 1)
			v.runPod(t)
			steady := v.steady(t)

			// A change that cannot be journalled is not begun, by this run of the agent or the next.
			v.Run(t, disk.spoil)
			v.change(t)
			for range 2 {
				v.WaitState(t, "degraded", disk.words)
				v.Expect(t, "cat "+editionDir+"/*", "11")
				v.Run(t, "systemctl restart nodeward")
			}
			v.Run(t, disk.mend)
			v.hurry(t)
			v.wantConverged(t)

			// Drift that cannot be saved is not overwritten.
			v.Run(t, "nodeward pause 1h; echo -n edit >"+editionDir+"/always; "+disk.spoil+"; nodeward resume || true")
			v.WaitState(t, "degraded", disk.words)
			v.Expect(t, "cat "+editionDir+"/always", "edit")
			v.Run(t, disk.mend)
			v.wantConverged(t)
			v.Expect(t, "cat /var/lib/nodeward/overwritten"+editionDir+"/always/*", "edit")
			steady(t)
			if !bed.Soaking() {
				return
			}

			// The disk fails after a change has begun, and before its end can be noted.
			v.kubelet = "kubelet: {config: {maxPods: 20}}"
			v.change(t)
			v.WaitState(t, "ready", "verifying")
			v.Run(t, disk.spoil)
			v.WaitState(t, "degraded", disk.words)
			v.Run(t, "systemctl restart nodeward; "+disk.mend)
			v.wantConverged(t)
			wantStarts(t, v.Node, 1, 2)
		})
	}
}
