package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

func localStorageSpec(strategy string) string {
	return "instance: {localStorage: {strategy: " + strategy + "}}"
}

func localStorage(strategy string) bed.Option { return bed.NodeConfig(localStorageSpec(strategy)) }

func emptyDir(pod bed.Pod, kubeletRoot string) string {
	return fmt.Sprintf("%s/pods/%s/volumes/kubernetes.io~empty-dir/data", kubeletRoot, pod.UID)
}

// wantDisks checks which disks a path is stored on. None means the root volume.
func wantDisks(t *testing.T, n *bed.Node, path string, disks ...bed.Disk) {
	t.Helper()
	var serials []string
	for _, disk := range disks {
		serials = append(serials, disk.Serial)
	}
	if slices.Sort(serials); len(disks) == 0 {
		n.Expect(t, "findmnt -no TARGET -T "+path, "/")
		return
	}
	n.Expect(t, "lsblk -sno SERIAL $(findmnt -vno SOURCE -T "+path+") | grep . | sort", strings.Join(serials, "\n"))
}

// hangAfter has a program's first runs do their work, and then never return.
func hangAfter(program, work string) bed.Option {
	return bed.File("/usr/local/sbin/"+program, `#!/bin/bash
		PATH=/usr/sbin:/usr/bin
		[ ! -e /was-cut ] && grep -q nodeward /proc/self/cgroup || exec `+program+` "$@"
		`+work+`; sync; touch /run/hanging; exec sleep inf`)
}

func TestStrategySurvives(t *testing.T) {
	bed.Soak(t)
	for _, c := range []struct {
		strategy, kubeletRoot string
		disks, underKubelet   int
		cut                   bed.Option
	}{
		{"RAID0", "/var/lib/kubelet", 2, 2, hangAfter("cp", `mkdir "${@: -1}"; touch "${@: -1}/half"`)},
		{"RAID10", "/var/lib/kubelet", 4, 4, hangAfter("mkfs.xfs", `mkfs.xfs "$@"`)},
		{"Mount", "/mnt/k8s-disks/1/kubelet", 2, 1, hangAfter("mkfs.xfs", `mkfs.xfs -N "$@"; mkfs.xfs "$@"; dd if=/dev/zero of="${@: -1}" seek=1 count=64`)},
	} {
		t.Run(c.strategy, func(t *testing.T) {
			n := bed.Machine(t, bed.Installed(), bed.InstanceStore(c.disks), localStorage(c.strategy), c.cut,
				bed.NodeConfig("kubelet: {flags: [--root-dir="+c.kubeletRoot+"]}"), bed.File("/var/lib/containerd/baked", "image"))
			under := slices.Clone(n.Disks[:c.underKubelet])
			check := func() {
				t.Helper()
				n.WaitState(t, "ready")
				pod := n.RunPod(t)
				wantDisks(t, n, emptyDir(pod, c.kubeletRoot), under...)
				n.Expect(t, "cat /var/lib/containerd/{baked,half} 2>/dev/null || true", "image")
				n.Expect(t, "systemctl --failed --no-legend; nodeward diff >/dev/null", "")
			}

			t.Log("a power cut in the middle of set-up")
			n.Until(t, "test -e /run/hanging")
			n.Expect(t, "touch /was-cut; sync; systemctl is-active kubelet || true", "inactive")
			n.PowerCut(t)
			n.Start(t)
			check()

			t.Log("a reboot, with the devices renamed")
			n.Run(t, "echo kept >"+c.kubeletRoot+"/file") // Not in the emptyDir, which ends with its pod.
			slices.Reverse(n.Disks)
			n.Reboot(t)
			check()
			n.Expect(t, "cat "+c.kubeletRoot+"/file", "kept")

			t.Log("a stop and start, onto other disks")
			for i := range n.Disks {
				n.Disks[i].Serial = fmt.Sprint("AWSNEW", i)
			}
			under = n.Disks[:c.underKubelet]
			n.StopAndStart(t)
			check()

			// Nothing was written under a mount.
			n.Expect(t, "mkdir /run/under; mount --bind / /run/under; find /run/under"+c.kubeletRoot+" -name pods 2>/dev/null || true", "")
		})
	}
}

func TestNodeadmsArrayIsTakenOver(t *testing.T) {
	bed.Soak(t)
	n := bed.Machine(t, bed.Nodeadm(t), bed.InstanceStore(2), localStorage("RAID0"))
	n.Run(t, "udevadm settle; nodeadm init")
	n.Until(t, "ctr -n k8s.io images import --local /etc/eks/pause.tar") // The AMI comes with it imported.
	pod := n.RunPod(t)
	n.Run(t, "echo kept >/var/lib/kubelet/file")
	undisturbed := n.Undisturbed(t, "containerd", "kubelet", "var-lib-kubelet.mount")

	n.InstallPackage(t)
	n.Run(t, "systemctl start nodeward")
	n.WaitState(t, "ready")
	undisturbed(t)
	pod.Undisturbed(t)

	n.Reboot(t)
	n.WaitState(t, "ready")
	wantDisks(t, n, "/var/lib/kubelet", n.Disks...)
	n.Expect(t, "cat /var/lib/kubelet/file", "kept")

	n.StopAndStart(t) // nodeadm's units would wait for a file system that is gone.
	n.WaitState(t, "ready")
	wantDisks(t, n, "/var/lib/kubelet", n.Disks...)
	n.Expect(t, "systemctl list-jobs --no-legend; systemctl --failed --no-legend", "")
}
