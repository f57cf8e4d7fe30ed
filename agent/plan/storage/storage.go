// Package storage plans the use of instance store disks and EBS volumes.
package storage

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/disk"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
)

const defaultMountPath = "/mnt/k8s-disks"

// Plan returns the mounts that cfg asks for, with their units.
func Plan(cfg config.Config, f facts.Facts) resource.Plan {
	var plan resource.Plan
	var mounts []resource.Mount
	taken := slices.Clone(f.Disks.Fstab)
	for _, mount := range slices.Concat(volumes(cfg.Agent.Host.Volumes), instanceStore(cfg.Node.Instance.LocalStorage, f.Disks)) {
		if why := objection(mount.Path, taken); why != "" {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("the %s is not mounted at %q: %s", mount.Source, mount.Path, why))
			continue
		}
		// A folder that has a disk of its own stays there.
		mount.Binds = slices.DeleteFunc(mount.Binds, func(bind resource.Folder) bool {
			return slices.Contains(taken, bind.Path) || within(mount.Path, bind.Path)
		})
		mounts, taken = append(mounts, mount), append(taken, mount.Path)
	}
	if len(mounts) == 0 {
		return plan
	}
	data := dataFolders(cfg)
	for i := range mounts {
		mount := &mounts[i]
		mount.Users = data.users(mount.Path)
		for j, bind := range mount.Binds {
			mount.Binds[j].Users = data.users(bind.Path)
		}
		mount.Order = order(*mount, mounts)
		plan.Resources = append(plan.Resources, *mount)
	}
	plan.Files = units(mounts)
	return plan
}

func volumes(volumes []config.Volume) (mounts []resource.Mount) {
	for _, volume := range volumes {
		mounts = append(mounts, newMount(volume.Path, disk.Volume(volume.Device)))
	}
	return mounts
}

// instanceStore plans nothing for an instance without such disks, since one
// launch template often serves types with and without.
func instanceStore(storage config.LocalStorage, disks facts.Disks) (mounts []resource.Mount) {
	if len(disks.InstanceStore) == 0 {
		return nil
	}
	top := cmp.Or(storage.MountPath, defaultMountPath)
	switch storage.Strategy {
	case config.Mount:
		for i, serial := range disks.InstanceStore {
			if serial != "" {
				mounts = append(mounts, newMount(path.Join(top, strconv.Itoa(i+1)), disk.Disk(serial)))
			}
		}
	case config.RAID0, config.RAID10:
		array := newMount(path.Join(top, "0"), disk.Array{Level: map[config.Strategy]int{config.RAID10: 10}[storage.Strategy]})
		for _, folder := range standardFolders() {
			if !slices.Contains(storage.DisabledMounts, folder.option) {
				array.Binds = append(array.Binds, resource.Folder{Path: folder.path})
			}
		}
		mounts = append(mounts, array)
	}
	return mounts
}

func newMount(at string, source disk.Source) resource.Mount {
	return resource.Mount{Folder: resource.Folder{Path: path.Clean(at)}, Source: source}
}

// objection says why nothing may be mounted at a path.
func objection(at string, taken []string) string {
	vital := []string{"/var/lib/nodeward", "/etc/systemd/system", "/etc/kubernetes", "/usr/bin", "/usr/lib", "/run/systemd", "/dev", "/proc", "/sys"}
	switch {
	case !path.IsAbs(at):
		return "the path must start with /"
	case strings.ContainsFunc(at, unicode.IsControl) || strings.Contains(at, `\`) || strings.TrimSpace(at) != at:
		return "a mount unit cannot name a path with a control character, a backslash or a space at its end"
	case slices.ContainsFunc(vital, func(folder string) bool { return within(folder, at) }):
		return "that would hide files that the node boots from"
	case slices.Contains(taken, at):
		return "/etc/fstab or another disk has that path"
	}
	return ""
}
