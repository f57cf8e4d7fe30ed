package e2e

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// unchanged returns a check that no byte of the disks has changed since.
func unchanged(t *testing.T, disks ...bed.Disk) func() {
	t.Helper()
	sums := func() (sums []uint32) {
		for _, disk := range disks {
			file, err := os.Open(disk.File)
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			sum := crc32.NewIEEE()
			if _, err := io.Copy(sum, file); err != nil {
				t.Fatal(err)
			}
			sums = append(sums, sum.Sum32())
		}
		return sums
	}
	disks = slices.Clone(disks)
	before := sums()
	return func() {
		t.Helper()
		if after := sums(); !slices.Equal(after, before) {
			t.Errorf("the checksums of %v were %x, and are %x", disks, before, after)
		}
	}
}

func TestOthersDisksAreLeftAlone(t *testing.T) {
	bed.Soak(t)
	n := bed.Machine(t, bed.InstanceStore(5), localStorage("RAID10"))
	d := n.Disks
	n.Run(t, fmt.Sprintf(`udevadm settle; mkfs.xfs -q %s; echo 'label: gpt' | sfdisk -q %s
		mdadm --create /dev/md/data --run --level=0 --raid-devices=2 %s %s; udevadm settle; mdadm --stop /dev/md/data; sync`,
		d[0].Path(), d[1].Path(), d[2].Path(), d[3].Path()))
	stillUnchanged := unchanged(t, d[:4]...)
	named := []string{
		d[0].Serial + ") holds a file system of type xfs", d[1].Serial + ") holds a gpt partition table",
		d[2].Serial + ") holds part of the array", d[3].Serial + ") holds part of the array",
	}
	rebootInto := func(strategy string) {
		t.Helper()
		n.WriteFile(t, "/etc/eks/nodeadm.d/storage.yaml", bed.NodeConfigDocument(localStorageSpec(strategy)))
		n.Reboot(t)
		n.WaitReady(t)
	}

	t.Log("too few for RAID10")
	n.InstallPackage(t)
	n.Run(t, "systemctl start nodeward")
	n.WaitReady(t)
	n.WaitState(t, "degraded", append(named, "RAID10 takes 4 or more blank instance store disks, and there are 1")...)
	wantDisks(t, n, "/var/lib/kubelet")

	t.Log("RAID0 of the one blank disk")
	rebootInto("RAID0")
	n.WaitState(t, "degraded", named...)
	wantDisks(t, n, "/var/lib/kubelet", d[4])

	t.Log("Mount, for which the array is in the way too")
	rebootInto("Mount")
	n.WaitState(t, "degraded", append(named, d[4].Serial+") holds part of the array")...)
	n.Expect(t, "grep k8s-disks /proc/mounts || true", "")
	n.Stop(t)
	stillUnchanged()
}

func TestVolumes(t *testing.T) {
	bed.Soak(t)
	n := bed.Machine(t, bed.Volume("/dev/xvdf"), bed.Volume("/dev/xvdg"), bed.File("/var/lib/containerd/baked", "image"),
		localStorage("RAID0"), // With no instance store, it is as if not asked for.
		bed.AgentConfig("host: {volumes: [{device: /dev/xvdf, path: /var/lib/containerd}, {device: xvdg, path: /srv/my data}]}"))
	images, data := n.Disks[0], n.Disks[1]
	n.Run(t, "udevadm settle; mkdir /run/files; echo snapshot >/run/files/file; mke2fs -q -t ext4 -d /run/files /dev/xvdg")

	t.Log("a volume that is late")
	n.Run(t, "echo 1 >/sys/class/block/$(readlink /dev/xvdf)/device/device/remove; udevadm settle")
	n.InstallPackage(t)
	n.Run(t, "systemctl start nodeward")
	n.Until(t, "{ nodeward status || true; } | grep 'volume /dev/xvdf is not attached'")
	n.Expect(t, "systemctl start containerd 2>/dev/null || ls /var/lib/containerd", "baked")
	n.Run(t, "echo 1 >/sys/bus/pci/rescan")
	check := func() {
		t.Helper()
		n.WaitState(t, "ready")
		wantDisks(t, n, "/var/lib/containerd", images)
		wantDisks(t, n, "'/srv/my data'", data)
		n.Expect(t, "cat '/srv/my data/file' /var/lib/containerd/baked", "snapshot\nimage")
	}
	check()

	t.Log("a boot without it")
	n.Run(t, "touch /var/lib/containerd/kept; systemctl enable containerd")
	n.Disks = []bed.Disk{data}
	n.Reboot(t)
	n.Until(t, "systemctl is-active multi-user.target; { nodeward status || true; } | grep 'volume /dev/xvdf is not attached'")
	n.Expect(t, "ls /var/lib/containerd", "baked")

	t.Log("a boot with it under another name")
	n.Disks = []bed.Disk{data, images}
	n.Reboot(t)
	check()
	n.Run(t, "test -e /var/lib/containerd/kept")

	t.Log("unmounted under containerd")
	n.Run(t, "umount --lazy /var/lib/containerd")
	n.Until(t, "test -e /var/lib/containerd/kept")
	check()

	t.Log("a file system that fails")
	n.Run(t, "xfs_io -x -c shutdown /var/lib/containerd")
	n.Until(t, "{ nodeward reconcile; nodeward status; } 2>&1 | grep 'the file system at /var/lib/containerd has failed'")
}
