package storage

import (
	"path"
	"slices"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
)

const (
	soci       = facts.SOCI
	sociSocket = "soci-snapshotter.socket"
)

// A dataFolder is where a service keeps data.
type dataFolder struct {
	path, user string
	// option keeps it off the array.
	option config.DisabledMount
}

type dataFolderList []dataFolder

func standardFolders() dataFolderList {
	return dataFolderList{
		{"/var/lib/kubelet", resource.Kubelet, ""},
		{"/var/lib/containerd", resource.Containerd, config.MountContainerd},
		{"/var/lib/soci-snapshotter-grpc", soci, config.MountSOCI},
		{"/var/log/pods", resource.Kubelet, config.MountPodLogs},
	}
}

// dataFolders adds to the standard folders those that config sends a daemon to.
func dataFolders(cfg config.Config) dataFolderList {
	list := standardFolders()
	add := func(user string, value any) {
		if at, _ := value.(string); path.IsAbs(at) {
			list = append(list, dataFolder{path: path.Clean(at), user: user})
		}
	}
	add(resource.Kubelet, kubelet.Declared(cfg.Node.Kubelet, "", "--root-dir"))
	add(resource.Kubelet, cfg.Node.Kubelet.Config["podLogsDir"])
	containerd, _ := format.TOML.Parse([]byte(cfg.Node.Containerd.Config)) // Config is valid by now.
	add(resource.Containerd, containerd["root"])
	return list
}

// users returns the services with data at, above or below a mount point.
func (list dataFolderList) users(at string) (users []string) {
	for _, folder := range list {
		if (within(folder.path, at) || within(at, folder.path)) && !slices.Contains(users, folder.user) {
			users = append(users, folder.user)
		}
	}
	return users
}
