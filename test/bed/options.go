package bed

import (
	"os"
	"path/filepath"
)

// An Option says how a node is launched.
type Option func(*launch)

// launch is a node's image and launch template.
type launch struct {
	cluster       *Cluster
	files         map[string]string
	bake          []string
	parts         []mimePart
	userData      func(*Node) string
	beforeBoot    []func(*Node)
	cloudInit     bool
	containerd1   bool
	nodeadm       bool
	instanceStore int
	volumes       []string
	cards         int
}

// In launches the node for a cluster of the test's own, not the shared one.
func In(cluster *Cluster) Option { return func(l *launch) { l.cluster = cluster } }

// Installed installs the package in the image, so that the agent starts at boot.
func Installed() Option { return Bake("dpkg -i " + PackagePath) }

// Bake runs a script in the image before its first boot, as an image build would.
func Bake(script string) Option { return func(l *launch) { l.bake = append(l.bake, script) } }

// File puts a file in the image. It is executable if it starts with #!.
func File(path, content string) Option { return func(l *launch) { l.files[path] = content } }

// CloudInit enables cloud-init, under Debian's order of units.
func CloudInit() Option { return func(l *launch) { l.cloudInit = true } }

// AmazonOrder enables cloud-init under Amazon Linux's order of units: none of its stages holds
// up sysinit.target, and the last does not wait for multi-user.target.
func AmazonOrder() Option {
	return func(l *launch) {
		CloudInit()(l)
		Bake(`cd /usr/lib/systemd/system
			sed -i '/^DefaultDependencies=no/d' cloud-init-local.service
			sed -i '/^Before=sysinit.target/d' cloud-init-local.service cloud-init.service
			sed -i '/^After=multi-user.target/d' cloud-final.service`)(l)
	}
}

// Containerd1 gives the image Debian's containerd 1.x in place of 2.x.
func Containerd1() Option { return func(l *launch) { l.containerd1 = true } }

// BeforeBoot calls prepare once the node's instance, user data and disks exist, to change them.
func BeforeBoot(prepare func(*Node)) Option {
	return func(l *launch) { l.beforeBoot = append(l.beforeBoot, prepare) }
}

// InstanceStore gives a [Machine] that many blank NVMe instance-store disks.
func InstanceStore(disks int) Option { return func(l *launch) { l.instanceStore = disks } }

// Volume gives a [Machine] a blank EBS volume under a device name such as /dev/xvdi.
func Volume(device string) Option { return func(l *launch) { l.volumes = append(l.volumes, device) } }

// Cards launches the node with that many network cards: ens5, ens6 and so on.
func Cards(count int) Option { return func(l *launch) { l.cards = count } }

const nodeadmVariable = "NODEADM"

// Skipper is a test that can be skipped.
type Skipper interface {
	Skipf(format string, args ...any)
}

// Nodeadm puts AWS's nodeadm in the image, with its units (none enabled), its scripts and the
// AWS CLI. NODEADM names the binary, and NODEADM_RUNTIME the folder templates/al2023/runtime of
// its repository; without the two the test is skipped.
func Nodeadm(t Skipper) Option {
	if !HaveNodeadm() {
		t.Skipf("set %[1]s and %[1]s_RUNTIME to compare with nodeadm", nodeadmVariable)
	}
	return func(l *launch) { l.nodeadm = true }
}

// HaveNodeadm reports whether [Nodeadm] can be used.
func HaveNodeadm() bool {
	return os.Getenv(nodeadmVariable) != "" && os.Getenv(nodeadmVariable+"_RUNTIME") != ""
}

// copyNodeadm lays nodeadm out in root as the EKS-optimized AMI does.
func copyNodeadm(t T, root string) {
	t.Helper()
	runtime := os.Getenv(nodeadmVariable + "_RUNTIME")
	Host(t, "install", os.Getenv(nodeadmVariable), filepath.Join(root, "usr/bin/nodeadm"))
	Host(t, "sh", "-ec", `install "$0"/bin/* "$1/usr/bin"; cp -r "$0/rootfs/." "$1"; mkdir "$1/etc/eks/nodeadm.d"`, runtime, root)
	// This rule runs a second program, nodeadm-internal, that the image does not have.
	must(t, os.Remove(filepath.Join(root, "etc/udev/rules.d/90-eks.rules")))
}
