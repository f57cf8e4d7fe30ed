package bed

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"time"
)

// Machine boots a node under QEMU, with a kernel, NVMe disks and network cards of its own.
// Without hardware virtualization a boot takes about half a minute.
func Machine(t T, options ...Option) *Node {
	t.Helper()
	return launchNode(t, machine{}, options)
}

// PCI slots decide the names of cards (ens5) and the order of disks (nvme1n1).
const (
	firstCardSlot = 5
	rootDiskSlot  = 16
)

type machine struct{}

func (machine) patience() time.Duration { return 5 * time.Minute }

func (machine) prepare(t T, n *Node) {
	t.Helper()
	Host(t, "sh", "-ec", `
		truncate -s 8G "$0"
		printf 'label-id: 0xec2ec2ec\nstart=2048\n' | sfdisk -q "$0"
		mke2fs -q -t ext4 -E offset=1048576,lazy_journal_init -d "$1" "$0" 8191M`,
		n.path("root.img"), n.path("root"))
}

func (m machine) powerOn(t T, n *Node) []string {
	t.Helper()
	kernels, err := filepath.Glob(parts.Debian + "/root/boot/vmlinuz-*")
	must(t, err)
	uuid := "ec200000-0000-0000-0000-" + n.ID[len(n.ID)-12:]
	argv := append(accelerator(),
		"-smp", "2", "-m", "3G", "-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio",
		"-kernel", kernels[0],
		"-append", "root=PARTUUID=ec2ec2ec-01 rootwait rw rootflags=noinit_itable console=ttyS0 quiet panic=-1 "+
			"mitigations=off cryptomgr.notests no_timer_check systemd.show_status=1 "+
			"softlockup_panic=1 watchdog_thresh=45", // A kernel that hangs ends the test, and says where.
		"-smbios", "type=1,manufacturer=Amazon EC2,uuid="+uuid+",serial="+uuid,
		"-smbios", "type=2,manufacturer=Amazon EC2,asset="+n.ID,
		"-qmp", "unix:"+n.path("qmp")+",server=on,wait=off",
		"-chardev", "socket,id=shell,server=on,wait=off,path="+n.shellSocket(),
		"-device", "virtio-serial-pci,addr=4", "-device", "virtserialport,chardev=shell,name=bed")
	for i, card := range n.Cards {
		m.makeTap(t, card)
		argv = append(argv,
			"-netdev", fmt.Sprintf("tap,id=%[1]s,ifname=%[1]s,script=no,downscript=no", card.link),
			"-device", fmt.Sprintf("virtio-net-pci,netdev=%s,mac=%s,addr=%x,romfile=", card.link, card.MAC, firstCardSlot+i))
	}
	root := Disk{File: n.path("root.img"), Serial: "vol" + n.ID[2:]}
	for i, disk := range append([]Disk{root}, n.Disks...) {
		argv = append(argv,
			"-drive", fmt.Sprintf("if=none,id=disk%d,format=raw,discard=unmap,detect-zeroes=unmap,file=%s", i, disk.File),
			"-device", fmt.Sprintf("nvme,drive=disk%d,serial=%s,addr=%x", i, disk.Serial, rootDiskSlot+i))
	}
	group, err := newCgroup()
	must(t, err)
	return group.around(argv...)
}

// accelerator takes KVM only where the processor backs it: some virtual hosts have a /dev/kvm
// that runs none but specially built kernels.
func accelerator() []string {
	const readWrite = 6
	cpu, err := os.ReadFile("/proc/cpuinfo")
	if err == nil && regexp.MustCompile(`\b(vmx|svm)\b`).Match(cpu) && syscall.Access("/dev/kvm", readWrite) == nil {
		return []string{"qemu-system-x86_64", "-accel", "kvm", "-cpu", "host"}
	}
	return []string{"qemu-system-x86_64", "-accel", "tcg,thread=multi", "-cpu", "max"}
}

func (machine) makeTap(t T, card Card) {
	t.Helper()
	must(t, ip("tuntap add "+card.link+" mode tap", "link set "+card.link+" master "+bridge+" up"))
}

func (m machine) plug(t T, n *Node, index int) {
	t.Helper()
	card := n.Cards[index]
	m.makeTap(t, card)
	must(t, monitor(n.path("qmp"),
		qmpCommand{Execute: "qmp_capabilities"},
		qmpCommand{"netdev_add", map[string]string{
			"type": "tap", "id": card.link, "ifname": card.link, "script": "no", "downscript": "no",
		}},
		qmpCommand{"device_add", map[string]string{
			"driver": "virtio-net-pci", "netdev": card.link, "mac": card.MAC, "addr": fmt.Sprintf("%x", firstCardSlot+index), "romfile": "",
		}}))
}

func (machine) powerOff(t T, n *Node) {
	t.Helper()
	for _, card := range n.Cards {
		must(t, ip("link delete "+card.link))
	}
}

type qmpCommand struct {
	Execute   string            `json:"execute"`
	Arguments map[string]string `json:"arguments,omitempty"`
}

// monitor gives commands to a running QEMU.
func monitor(socket string, commands ...qmpCommand) error {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	replies := json.NewDecoder(conn)
	for _, command := range commands {
		if err := json.NewEncoder(conn).Encode(command); err != nil {
			return err
		}
		// The greeting and events have neither field.
		var reply struct{ Return, Error json.RawMessage }
		for reply.Return == nil {
			if err := replies.Decode(&reply); err != nil {
				return err
			}
			if reply.Error != nil {
				return fmt.Errorf("QEMU refused %s: %s", command.Execute, reply.Error)
			}
		}
	}
	return nil
}
