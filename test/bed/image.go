package bed

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// mountImage makes the node's root file system: the cached parts, read-only and shared, under
// a layer of its own.
func (n *Node) mountImage(t T, l *launch) {
	t.Helper()
	containerd := parts.Containerd
	if l.containerd1 {
		containerd = parts.Servers
	}
	layers := []string{parts.Images + "/layer", parts.Kubernetes + "/layer", containerd + "/layer", parts.Debian + "/root"}
	if l.nodeadm {
		layers = append(layers, parts.AWSCLI+"/layer")
	}
	for _, dir := range []string{"root", "upper", "work"} {
		must(t, os.Mkdir(n.path(dir), 0o755))
	}
	// Copied, not layered, since the checkout's files have its owner and umask.
	Host(t, "cp", "-r", parts.Checkout+"/test/bed/image/.", parts.Built+"/.", n.path("upper"))
	Host(t, "chmod", "-R", "u=rwX,go=rX", n.path("upper"))

	mount(t, "overlay", n.path("root"),
		fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", strings.Join(layers, ":"), n.path("upper"), n.path("work")))

	if l.nodeadm {
		copyNodeadm(t, n.path("root"))
	}
	if l.cloudInit {
		must(t, os.Remove(n.path("root/etc/cloud/cloud-init.disabled")))
	}
	for _, files := range []map[string]string{n.ownFiles(), l.files} {
		for path, content := range files {
			path = n.path("root" + path)
			must(t, os.MkdirAll(filepath.Dir(path), 0o755))
			must(t, os.WriteFile(path, []byte(content), modeOf(content)))
		}
	}
	for _, script := range l.bake {
		n.bake(t, script)
	}
}

// ownFiles are what differs from one node's image to the next. They point every process of the
// node at the fake cloud.
func (n *Node) ownFiles() map[string]string {
	var rules strings.Builder
	for _, disk := range n.Disks {
		if disk.Device != "" {
			fmt.Fprintf(&rules, "ENV{DEVTYPE}==\"disk\", ATTRS{serial}==%q, SYMLINK+=%q\n", disk.Serial, filepath.Base(disk.Device))
		}
	}
	return map[string]string{
		"/etc/hostname": "ip-" + strings.ReplaceAll(n.IP, ".", "-") + "\n",
		"/etc/hosts":    "127.0.0.1 localhost\n::1 localhost\n",
		"/usr/lib/systemd/system.conf.d/bed.conf": "[Manager]\nDefaultEnvironment=" + strings.Join(n.environment(), " ") + "\n",
		"/etc/cloud/cloud.cfg.d/91-bed.cfg":       fmt.Sprintf("datasource: {Ec2: {metadata_urls: [%q], strict_id: false}}\n", n.CloudURL),
		"/usr/lib/udev/rules.d/71-ec2-ebs.rules":  rules.String(),
	}
}

// environment has a slash after the metadata endpoint because the AWS CLI needs one.
func (n *Node) environment() []string {
	return []string{"AWS_EC2_METADATA_SERVICE_ENDPOINT=" + n.CloudURL + "/", "AWS_ENDPOINT_URL=" + n.CloudURL}
}

// bake runs a script in the image, in a container with no network and no systemd.
func (n *Node) bake(t T, script string) {
	t.Helper()
	group, err := newCgroup()
	must(t, err)
	argv := append([]string{"--private-network", "--console=pipe", "env"}, n.environment()...)
	Host(t, group.around(n.nspawn(append(argv, "bash", "-ec", script)...)...)...)
}

func modeOf(content string) os.FileMode {
	if strings.HasPrefix(content, "#!") {
		return 0o755
	}
	return 0o644
}

// mount mounts a file system that has no device, until the test ends.
func mount(t T, kind, dir, options string) {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o755))
	if err := syscall.Mount(kind, dir, kind, 0, options); err != nil {
		t.Fatalf("test bed: mounting %s on %s: %v", kind, dir, err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
}
