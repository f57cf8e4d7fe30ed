package config

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeward/nodeward/agent/config/shape"
)

const wantsUnit = "is not a unit's name, such as example.service"

func (l *loader) checkUnit(u *Unit, v *shape.Value) (name string) {
	switch {
	case !isUnitName(u.Name):
		l.setAside(v.Place, "spec.host.units.name", strconv.Quote(u.Name)+" "+wantsUnit, "")
	case strings.ContainsRune(u.Content, 0):
		l.setAside(v.Place, "spec.host.units.content", "of "+u.Name+" holds a NUL, which no unit can", "")
	case slices.Contains([]string{"nodeward.service", "nodeward-ready.service", "kubelet.service", "containerd.service"}, u.Name):
		l.setAside(v.Place, "spec.host.units.name", u.Name+" is run by nodeward itself", "add a drop-in under /etc/systemd/system/"+u.Name+".d with host.files")
	default:
		return u.Name
	}
	return ""
}

func (l *loader) checkFile(f *File, v *shape.Value) (name string) {
	clean, ok := cleanPath(f.Path)
	if !ok || strings.HasSuffix(f.Path, "/") {
		l.setAside(place(v, "path"), "spec.host.files.path", strconv.Quote(f.Path)+" "+wantsPath, "")
		return ""
	}
	f.Path = clean
	if f.Mode != "" {
		mode, err := strconv.ParseUint(strings.TrimPrefix(f.Mode, "0o"), 8, 32)
		if err != nil || mode > 0o777 {
			l.setAside(place(v, "mode"), "spec.host.files.mode", "of "+f.Path+` wants octal permissions, such as "0644"`, "")
			return ""
		}
		f.Mode = fmt.Sprintf("%04o", mode)
	}
	if !l.checkSecret(&f.Content, v.Get("content"), "spec.host.files.content") {
		return ""
	}
	if f.Content.Ref() != "" {
		if f.Mode != "" && f.Mode != "0600" {
			l.setAside(place(v, "mode"), "spec.host.files.mode", "of "+f.Path+" is always 0600, since its content is a secret", "remove it")
		}
		f.Mode = "0600"
	}
	f.Restart = keep(f.Restart, v.Get("restart"), func(unit *string, v *shape.Value) bool {
		if !isUnitName(*unit) {
			l.setAside(v.Place, "spec.host.files.restart", strconv.Quote(*unit)+" "+wantsUnit, "")
		}
		return isUnitName(*unit)
	})
	return f.Path
}

// checkVolume sets nothing aside: data meant for a volume would go elsewhere.
func (l *loader) checkVolume(volume *Volume, v *shape.Value) (name string) {
	if device := strings.TrimPrefix(volume.Device, "/dev/"); isWord(device, "") && !strings.HasPrefix(device, "nvme") { // The kernel's names change with each boot.
		volume.Device = "/dev/" + device
	} else {
		l.refuse(place(v, "device"), "spec.host.volumes.device", "wants the device name of the block device mapping, such as /dev/xvdi", "")
		return ""
	}
	var ok bool
	if volume.Path, ok = cleanPath(volume.Path); !ok {
		l.refuse(place(v, "path"), "spec.host.volumes.path", wantsPath, "")
		return ""
	}
	return volume.Path
}

// checkCollisions finds items that each need the same device or path.
func (l *loader) checkCollisions(h *Host, v *shape.Value) {
	devices := map[string]string{}
	for _, volume := range h.Volumes {
		if other, taken := devices[volume.Device]; taken {
			l.refuse(place(v, "volumes"), "spec.host.volumes", fmt.Sprintf("%s is to be mounted at both %s and %s", volume.Device, other, volume.Path), "keep one")
		}
		devices[volume.Device] = volume.Path
	}
	files := map[string]bool{}
	for _, u := range h.Units {
		files["/etc/systemd/system/"+u.Name] = u.Content != ""
	}
	h.Files = slices.DeleteFunc(h.Files, func(f File) bool {
		isUnit := files[f.Path]
		files[f.Path] = true
		if isUnit {
			l.setAside(place(v, "files"), "spec.host.files", f.Path+" is also written by host.units", "keep one")
		}
		return isUnit
	})
	h.Files = slices.DeleteFunc(h.Files, func(f File) bool {
		for dir := path.Dir(f.Path); dir != "/"; dir = path.Dir(dir) {
			if files[dir] {
				l.setAside(place(v, "files"), "spec.host.files", fmt.Sprintf("%s cannot be written, since %s is a file too", f.Path, dir), "")
				return true
			}
		}
		return false
	})
}
