package bed

import (
	"fmt"
	"os"
)

const diskSize = 2 << 30

// Disk is an NVMe disk of a [Machine], other than its root volume.
type Disk struct {
	File   string // the raw content, beside the node
	Serial string
	Device string // the EC2 device name of an EBS volume; empty for instance store
}

// Path is where the disk is in the node, whatever the order of disks.
func (d Disk) Path() string {
	if d.Device != "" {
		return "/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_" + d.Serial
	}
	return "/dev/disk/by-id/nvme-Amazon_EC2_NVMe_Instance_Storage_" + d.Serial
}

func (d Disk) blank(t T) {
	t.Helper()
	must(t, os.WriteFile(d.File, nil, 0o600))
	must(t, os.Truncate(d.File, diskSize))
}

func (n *Node) makeDisks(t T, l *launch) {
	t.Helper()
	for i, device := range append(make([]string, l.instanceStore), l.volumes...) {
		disk := Disk{File: n.path(fmt.Sprintf("disk%d.img", i)), Serial: fmt.Sprintf("AWS%017X", i+1), Device: device}
		if device != "" {
			disk.Serial = fmt.Sprintf("vol1%016x", i+1)
		}
		disk.blank(t)
		n.Disks = append(n.Disks, disk)
	}
}
