package storage

import (
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/resource"
)

// order puts a mount after those that it lies on, and before the daemons. Any
// pod may use a mount as a hostPath, so kubelet waits for them all.
func order(mount resource.Mount, all []resource.Mount) resource.Order {
	order := resource.Order{Phase: resource.Run}
	users := []string{resource.Kubelet}
	for _, folder := range mount.Folders() {
		users = append(users, folder.Users...)
		for _, other := range all {
			if other.Path != mount.Path && slices.ContainsFunc(other.Folders(), func(f resource.Folder) bool { return within(folder.Path, f.Path) }) {
				order.Needs = append(order.Needs, other.ID())
			}
		}
	}
	if slices.Contains(users, soci) {
		users = append(users, sociSocket, resource.Containerd) // Either would start it.
	}
	slices.Sort(users)
	for _, user := range slices.Compact(users) {
		order.Blocks = append(order.Blocks, resource.UnitID(user))
	}
	return order
}

// within reports whether inner is outer or lies below it.
func within(inner, outer string) bool {
	return strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
}
