// Package disk finds block devices, reads their signatures, and makes arrays
// and file systems on the blank ones. It never mounts on the node: systemd does.
package disk

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const byID = "/dev/disk/by-id"

// Device is a block device.
type Device struct {
	root string
	// name is the kernel's, and may differ in the next boot.
	name string
}

func (d Device) path() string { return filepath.Join("/", d.root, "dev", d.name) }

func (d Device) sysfs(name string) string {
	return filepath.Join("/", d.root, "sys/class/block", d.name, name)
}

// attribute returns one of the device's sysfs files, or "" if it has none.
func (d Device) attribute(name string) string { return firstLine(d.sysfs(name)) }

// related returns the devices in its sysfs folder "holders" or "slaves".
func (d Device) related(folder string) []Device { return devices(d.root, d.sysfs(folder+"/*")) }

// Serial identifies an NVMe disk for as long as the instance has it.
func (d Device) Serial() string { return d.attribute("device/serial") }

func (d Device) String() string {
	if serial := d.Serial(); serial != "" {
		return fmt.Sprintf("/dev/%s (%s)", d.name, serial)
	}
	return "/dev/" + d.name
}

// seenByUdev reports whether udev has run its rules for the device, or is not
// there to.
func (d Device) seenByUdev() bool {
	return len(glob(d.root, "/run/udev")) == 0 || len(glob(d.root, "/run/udev/data/b"+d.attribute("dev"))) > 0
}

// link returns the device's first by-id name that matches pattern.
func (d Device) link(pattern string) string {
	for _, link := range glob(d.root, byID+"/"+pattern) {
		if target, _ := os.Readlink(link); filepath.Base(target) == d.name {
			return byID + "/" + filepath.Base(link)
		}
	}
	return ""
}

// stableName returns a path that is this device, or none, in every boot.
func (d Device) stableName(ctx context.Context) (name string, err error) {
	var pattern string
	switch {
	case strings.HasPrefix(d.name, "md"):
		pattern = "md-uuid-*"
	case strings.HasPrefix(d.name, "nvme") && d.Serial() != "":
		pattern = "*_" + d.Serial()
	default:
		return "/dev/" + d.name, nil // Xen's names are the ones given at launch.
	}
	if err := await(ctx, func() bool { name = d.link(pattern); return name != "" }); err != nil {
		return "", fmt.Errorf("waiting for udev to name %s in %s: %w", d, byID, err)
	}
	return name, nil
}

// resolve returns the device at path, which may be a link.
func resolve(root, path string) (Device, bool) {
	target, err := filepath.EvalSymlinks(filepath.Join("/", root, path))
	d := Device{root, filepath.Base(target)}
	return d, err == nil && d.attribute("dev") != ""
}

func devices(root, pattern string) (found []Device) {
	for _, path := range glob("", pattern) {
		found = append(found, Device{root, filepath.Base(path)})
	}
	return found
}

func glob(root, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join("/", root, pattern)) // A bad pattern matches nothing.
	return paths
}

func firstLine(path string) string {
	data, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSpace(line)
}
