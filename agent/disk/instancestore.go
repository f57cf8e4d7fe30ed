package disk

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
)

const (
	instanceStoreModel = "Amazon EC2 NVMe Instance Storage"
	ebsModel           = "Amazon Elastic Block Store"
)

// InstanceStore returns the instance store disks, in order of serial. On EC2
// the kernel's word is enough, so it does not wait for udev.
func InstanceStore(ctx context.Context, root string) ([]Device, error) {
	var disks []Device
	err := await(ctx, func() bool {
		var settled bool
		disks, settled = scanInstanceStore(root)
		return settled
	})
	slices.SortFunc(disks, func(a, b Device) int { return cmp.Compare(a.Serial(), b.Serial()) })
	if errors.Is(err, errSlow) {
		err = nil // One hung disk must not hold up the node.
	}
	return disks, err
}

func scanInstanceStore(root string) (disks []Device, settled bool) {
	// Controllers come up side by side, and a disk appears after its controller.
	// Only a young kernel can still be at it.
	settled = !Booting() || !slices.ContainsFunc(glob(root, "/sys/class/nvme/*"), func(controller string) bool {
		state := firstLine(controller + "/state")
		return state == "new" || state == "resetting" || state == "connecting" ||
			state == "live" && firstLine(controller+"/model") == instanceStoreModel && len(glob("", controller+"/nvme*")) == 0
	})
	for _, d := range nvmeDisks(root) {
		switch d.attribute("device/model") {
		case instanceStoreModel:
			disks = append(disks, d)
		case ebsModel:
		default: // Emulated hardware is what udev calls it.
			settled = settled && d.seenByUdev()
			if d.link("*NVMe_Instance_Storage_*") != "" {
				disks = append(disks, d)
			}
		}
	}
	return disks, settled
}

func nvmeDisks(root string) []Device {
	return slices.DeleteFunc(devices(root, filepath.Join("/", root, "sys/class/block/nvme*")), func(d Device) bool {
		return d.attribute("partition") != "" || d.attribute("dev") == ""
	})
}
