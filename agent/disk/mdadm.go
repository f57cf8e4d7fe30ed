package disk

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

func (a Array) create(ctx context.Context, uuid string, disks, halfMade []Device) (Device, error) {
	if err := release(ctx, halfMade); err != nil {
		return Device{}, err
	}
	for _, d := range halfMade {
		if _, err := run(ctx, "mdadm", "--zero-superblock", d.path()); err != nil {
			return Device{}, err
		}
	}
	// --force allows a single disk. Mirrors need no first sync, which takes hours:
	// a file system reads only what it wrote. The host's name may yet change.
	md, err := mdadm(ctx, disks, "--create", arrayPath, "--run", "--force", "--assume-clean", "--homehost=any", "--metadata=1.2",
		"--name="+arrayName, "--uuid="+uuid, "--level="+strconv.Itoa(a.Level), "--raid-devices="+strconv.Itoa(len(disks)))
	if err != nil {
		return md, err
	}
	// Without this file, nodeadm would create the array anew, were it to come back.
	path := filepath.Join("/", md.root, ".aws/mdadm.conf")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
		_ = os.WriteFile(path, fmt.Appendf(nil, "ARRAY %s UUID=%s\n", arrayPath, uuid), 0o600) // A read-only / is no reason to fail.
	}
	return md, nil
}

// mdadm runs a command that starts an array of members, and returns the array.
func mdadm(ctx context.Context, members []Device, args ...string) (Device, error) {
	args = append([]string{"mdadm"}, args...)
	for _, d := range members {
		args = append(args, d.path())
	}
	if _, err := run(ctx, args...); err != nil {
		return Device{}, err
	}
	md, ok := running(members)
	if !ok {
		return md, fmt.Errorf("the array of %s did not start", members)
	}
	return md, nil
}

// running finds an array by its members, since its name and number vary.
func running(members []Device) (Device, bool) {
	for _, d := range members {
		for _, md := range d.related("holders") {
			if state := md.attribute("md/array_state"); state != "" && state != "inactive" && state != "clear" {
				return md, true
			}
		}
	}
	return Device{}, false
}

// release stops the arrays that hold members. One that is mounted refuses.
func release(ctx context.Context, members []Device) error {
	for _, d := range members {
		for _, md := range d.related("holders") {
			if _, err := run(ctx, "mdadm", "--stop", md.path()); err != nil {
				return err
			}
		}
	}
	return nil
}
