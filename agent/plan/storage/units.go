package storage

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/disk"
	"github.com/nodeward/nodeward/agent/resource"
)

// mountUnit names no device, so that systemd never waits for one: it succeeds
// unmounted while the point is unclaimed, and fails at once while the source is
// missing. It has the name of nodeadm's unit, which would stall a boot on blank
// disks, and so replaces it.
const mountUnit = `# Written by nodeward.
[Unit]
Description=%[1]s on the %[2]s
ConditionPathIsSymbolicLink=%[3]s
AssertPathExists=%[4]s

[Mount]
What=%[4]s
Where=%[1]s
Options=%[5]s,nofail
`

const dropIn = `# Written by nodeward.
[Unit]
Requires=%[1]s
After=%[1]s
`

// units returns a unit for each mount point, and makes its users require it.
func units(mounts []resource.Mount) (files []resource.File) {
	required := map[string][]string{}
	add := func(name, text string, values ...string) {
		args := make([]any, len(values))
		for i, value := range values {
			args[i] = strings.ReplaceAll(value, "%", "%%")
		}
		files = append(files, resource.File{Path: "/etc/systemd/system/" + name, Mode: 0o644, Content: fmt.Appendf(nil, text, args...)})
	}
	for _, mount := range mounts {
		for i, folder := range mount.Folders() {
			link := disk.SourceLink(folder.Path)
			what, options := link, "noatime"
			if i > 0 {
				what, options = mount.Home(folder), "bind"
			}
			add(folder.Unit(), mountUnit, folder.Path, strings.Join(strings.Fields(mount.Source.String()), " "), link, what, options)
			for _, user := range folder.Users {
				required[user] = append(required[user], folder.Unit())
			}
		}
	}
	for _, user := range slices.Sorted(maps.Keys(required)) {
		add(user+".d/50-nodeward-mounts.conf", dropIn, strings.Join(required[user], " "))
	}
	return files
}
