package storage

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
)

var twoDisks = facts.Disks{InstanceStore: []string{"AWS1", "AWS2"}}

func planFor(local config.LocalStorage, disks facts.Disks, volumePaths ...string) resource.Plan {
	var cfg config.Config
	cfg.Node.Instance.LocalStorage = local
	for i, at := range volumePaths {
		cfg.Agent.Host.Volumes = append(cfg.Agent.Host.Volumes, config.Volume{Device: fmt.Sprintf("/dev/xvd%c", 'f'+i), Path: at})
	}
	return Plan(cfg, facts.Facts{Disks: disks})
}

func describe(plan resource.Plan) (lines []string) {
	for _, r := range plan.Resources {
		mount := r.(resource.Mount)
		line := fmt.Sprint(mount.Source, " at ", mount.Path)
		for _, bind := range mount.Binds {
			line += " +" + path.Base(bind.Path)
		}
		for _, id := range mount.Needs {
			line += " after " + string(id)
		}
		lines = append(lines, line)
	}
	return lines
}

func content(plan resource.Plan, name string) string {
	for _, file := range plan.Files {
		if file.Path == "/etc/systemd/system/"+name {
			return string(file.Content)
		}
	}
	return ""
}

func TestMounts(t *testing.T) {
	raid0 := config.LocalStorage{Strategy: config.RAID0}
	for name, c := range map[string]struct {
		plan resource.Plan
		want []string
	}{
		"no strategy": {planFor(config.LocalStorage{}, twoDisks), nil},
		"no disks":    {planFor(raid0, facts.Disks{}), nil},
		"RAID0":       {planFor(raid0, twoDisks), []string{"RAID0 array at /mnt/k8s-disks/0 +kubelet +containerd +soci-snapshotter-grpc +pods"}},
		"RAID10 with options": {
			planFor(config.LocalStorage{
				Strategy: config.RAID10, MountPath: "/fast",
				DisabledMounts: []config.DisabledMount{config.MountContainerd, config.MountPodLogs, config.MountSOCI},
			}, twoDisks),
			[]string{"RAID10 array at /fast/0 +kubelet"},
		},
		"Mount with a disk lost": {
			planFor(config.LocalStorage{Strategy: config.Mount}, facts.Disks{InstanceStore: []string{"AWS1", "", "AWS3"}}),
			[]string{"instance store disk AWS1 at /mnt/k8s-disks/1", "instance store disk AWS3 at /mnt/k8s-disks/3"},
		},
		"folders with disks of their own": {
			planFor(raid0, facts.Disks{InstanceStore: []string{"AWS1"}, Fstab: []string{"/var/log/pods"}}, "/var/lib/containerd"),
			[]string{"volume /dev/xvdf at /var/lib/containerd", "RAID0 array at /mnt/k8s-disks/0 +kubelet +soci-snapshotter-grpc"},
		},
		"nested": {
			planFor(raid0, twoDisks, "/var/lib/kubelet/big", "/var/log"),
			[]string{
				"volume /dev/xvdf at /var/lib/kubelet/big after mount:/mnt/k8s-disks/0", "volume /dev/xvdg at /var/log",
				"RAID0 array at /mnt/k8s-disks/0 +kubelet +containerd +soci-snapshotter-grpc +pods after mount:/var/log",
			},
		},
	} {
		if got := describe(c.plan); !slices.Equal(got, c.want) || len(c.plan.Warnings) > 0 || (got == nil) != (c.plan.Files == nil) {
			t.Errorf("%s: got %q with %d files and the warnings %q, want %q", name, got, len(c.plan.Files), c.plan.Warnings, c.want)
		}
	}
}

func TestDaemonsRequireTheirMounts(t *testing.T) {
	var cfg config.Config
	cfg.Node.Containerd.Config = `root = "/data/containerd"`
	cfg.Agent.Host.Volumes = []config.Volume{{Device: "/dev/xvdf", Path: "/data"}, {Device: "/dev/xvdg", Path: "/database"}}
	cfg.Node.Instance.LocalStorage.Strategy = config.RAID0
	plan := Plan(cfg, facts.Facts{Disks: twoDisks})
	for daemon, want := range map[string]string{
		resource.Containerd: "Requires=data.mount var-lib-containerd.mount\n",
		resource.Kubelet:    "Requires=var-lib-kubelet.mount var-log-pods.mount\n",
	} {
		if got := content(plan, daemon+".d/50-nodeward-mounts.conf"); !strings.Contains(got, want) {
			t.Errorf("%s has\n%s\nwant %s", daemon, got, want)
		}
	}
	if got := plan.Resources[1].When().Blocks; !slices.Equal(got, []resource.ID{resource.UnitID(resource.Kubelet)}) {
		t.Errorf("a volume for pods holds up %q", got)
	}
}

func TestAPathStaysText(t *testing.T) {
	got := content(planFor(config.LocalStorage{}, facts.Disks{}, "/my data/100%h"), `my\x20data-100\x25h.mount`)
	if !strings.Contains(got, "\nWhere=/my data/100%%h\n") {
		t.Errorf("the unit is\n%s", got)
	}
}

func TestPathsThatAreRefused(t *testing.T) {
	for _, at := range []string{"/", "/var", "/var/lib", "/etc", "/usr", "data", "/a\nExecStart=x", `/a\`, "/home"} {
		plan := planFor(config.LocalStorage{}, facts.Disks{Fstab: []string{"/home"}}, at)
		if len(plan.Resources)+len(plan.Files) > 0 || len(plan.Warnings) != 1 {
			t.Errorf("%q gives %q and the warnings %q", at, describe(plan), plan.Warnings)
		}
	}
}
