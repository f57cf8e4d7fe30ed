package disk

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Volume is an EBS volume, by the device name that it was attached under.
type Volume string

func (v Volume) String() string { return "volume " + string(v) }

func (v Volume) accept(_ context.Context, mounted Device) (Survey, bool) {
	d, ok := v.find(mounted.root)
	return Survey{}, ok && d == mounted
}

// survey takes any file system for ours, since config names this very volume.
func (v Volume) survey(ctx context.Context, p Point) (Survey, error) {
	d, ok := v.find(p.Root)
	if !ok {
		return Survey{}, fmt.Errorf("%s is %w: attach it, or take it out of host.volumes", v, ErrAbsent)
	}
	return surveyDevice(ctx, p, d, func(s signature) bool { return s.usage == "filesystem" })
}

// find looks for the volume by the name in its NVMe controller, and then in
// /dev, where Xen or an image's udev rules put it.
func (v Volume) find(root string) (Device, bool) {
	// EC2 takes sdf and xvdf for one name on Xen, but allows both on Nitro: the
	// name as it was written comes first.
	names := []string{strings.TrimPrefix(string(v), "/dev/")}
	if letters, ok := strings.CutPrefix(names[0], "sd"); ok {
		names = append(names, "xvd"+letters)
	}
	for _, d := range nvmeDisks(root) {
		if d.attribute("device/model") != instanceStoreModel && d.attachedAs() == names[0] {
			return d, true
		}
	}
	for _, name := range names {
		// Under NVMe, xvdf is a link to another volume than sdf's.
		if d, ok := resolve(root, "/dev/"+name); ok && (name == names[0] || d.name == name) {
			return d, true
		}
	}
	return Device{}, false
}

// attachedAs returns an EBS volume's device name, without /dev/. EBS puts it at
// the start of the vendor's area of the namespace's identity, or else of the
// controller's.
func (d Device) attachedAs() string {
	const (
		namespace, namespaceVendorArea   = 0, 384
		controller, controllerVendorArea = 1, 3072
	)
	file, err := os.Open(d.path())
	if err != nil {
		return ""
	}
	defer file.Close()
	const namespaceIDIoctl = 0x4e40
	if id, err := unix.IoctlRetInt(int(file.Fd()), namespaceIDIoctl); err == nil {
		if name := deviceName(identify(file, namespace, uint32(id))[namespaceVendorArea:]); name != "" {
			return name
		}
	}
	return deviceName(identify(file, controller, 0)[controllerVendorArea:])
}

func deviceName(vendorArea []byte) string {
	return strings.TrimPrefix(strings.Trim(string(vendorArea[:32]), " \x00"), "/dev/")
}

// identify sends NVMe's Identify command. The page stays zero if it fails.
func identify(device *os.File, structure, namespaceID uint32) []byte {
	const adminIoctl, identifyOpcode = 0xc0484e41, 0x06
	page := make([]byte, 4096)
	var pinner runtime.Pinner
	pinner.Pin(&page[0])
	defer pinner.Unpin()
	command := struct { // The kernel's nvme_passthru_cmd.
		opcode      uint8
		_           [3]uint8
		namespaceID uint32
		_           [16]uint8
		address     uint64
		_           uint32
		length      uint32
		structure   uint32
		_           [28]uint8
	}{
		opcode: identifyOpcode, namespaceID: namespaceID, structure: structure,
		address: uint64(uintptr(unsafe.Pointer(&page[0]))), length: 4096,
	}
	_, _, _ = unix.Syscall(unix.SYS_IOCTL, device.Fd(), adminIoctl, uintptr(unsafe.Pointer(&command)))
	return page
}
