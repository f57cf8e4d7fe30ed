package bed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nodeward/nodeward/test/bed/shell"
)

// Container boots a node under systemd-nspawn, at native speed. It runs pods, but shares the
// host's kernel: it has no disks, modules or udev, and only network sysctls take effect.
func Container(t T, options ...Option) *Node {
	t.Helper()
	return launchNode(t, &container{}, options)
}

type container struct{ cgroup cgroup }

func (*container) patience() time.Duration { return time.Minute }

func (*container) prepare(t T, n *Node) {
	t.Helper()
	if len(n.Disks) > 0 {
		t.Fatalf("test bed: a container has no disks; use bed.Machine")
	}
	// overlayfs does not stack on itself, and kubelet cannot measure it.
	for _, dir := range []string{"root/var/lib/containerd", "root/var/lib/kubelet"} {
		must(t, os.MkdirAll(n.path(dir), 0o755))
		baked := tempDir(t, "baked")
		Host(t, "cp", "-a", n.path(dir)+"/.", baked)
		mount(t, "tmpfs", n.path(dir), "mode=755,size=4G")
		Host(t, "cp", "-a", baked+"/.", n.path(dir))
	}
}

func (c *container) powerOn(t T, n *Node) []string {
	t.Helper()
	var err error
	c.cgroup, err = newCgroup()
	must(t, err)
	must(t, ip("netns add "+n.IP))
	for i := range n.Cards {
		c.plug(t, n, i)
	}
	return c.cgroup.around(n.nspawn(
		"--console=read-only",
		"--network-namespace-path=/run/netns/"+n.IP,
		"--bind="+filepath.Dir(n.shellSocket())+":"+filepath.Dir(shell.Socket),
		"--capability=CAP_NET_ADMIN,CAP_IPC_LOCK",
		"--system-call-filter=@keyring bpf", // runc needs these
		"/usr/lib/bed/container-init")...)
}

func (*container) plug(t T, n *Node, index int) {
	t.Helper()
	card := n.Cards[index]
	must(t, ip(
		fmt.Sprintf("link add %s type veth peer name ens%d address %s netns %s", card.link, firstCardSlot+index, card.MAC, n.IP),
		"link set "+card.link+" master "+bridge+" up"))
}

func (c *container) powerOff(t T, n *Node) {
	t.Helper()
	Eventually(t, time.Minute, func() error {
		if c.cgroup.kill() {
			return errors.New("test bed: a container's processes outlive SIGKILL")
		}
		return nil
	})
	for _, card := range n.Cards {
		must(t, ip("link delete "+card.link))
	}
	must(t, ip("netns delete "+n.IP))
}

// nspawn returns a command line that runs a container on the node's root file system.
func (n *Node) nspawn(args ...string) []string {
	return append([]string{
		"env", "SYSTEMD_NSPAWN_LOCK=0", "systemd-nspawn", "--quiet", "--directory=" + n.path("root"), "--machine=" + filepath.Base(n.dir),
		"--register=no", "--keep-unit", "--resolv-conf=off", "--timezone=off", "--link-journal=no",
	}, args...)
}

// HostPath returns the path by which the test itself reaches a file of a [Container], for when
// a script would be too slow. It does not see /run, or what the node has mounted.
func (n *Node) HostPath(t T, path string) string {
	t.Helper()
	if _, ok := n.hardware.(*container); !ok {
		t.Fatalf("test bed: only a container's files are in reach of the host")
	}
	return n.path("root" + path)
}
