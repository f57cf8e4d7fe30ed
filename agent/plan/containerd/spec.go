package containerd

import (
	"fmt"
	"strings"

	"github.com/nodeward/nodeward/agent/plan/secret"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
)

// runtimeSpec plans the OCI spec that every container starts from: containerd's
// own, but for the limit on open files.
func (p *planner) runtimeSpec() error {
	mount := func(kind, destination, options string) format.Tree {
		return format.Tree{"type": kind, "source": kind, "destination": destination, "options": strings.Fields(options)}
	}
	capabilities := strings.Fields(`CAP_AUDIT_WRITE CAP_CHOWN CAP_DAC_OVERRIDE CAP_FOWNER CAP_FSETID CAP_KILL CAP_MKNOD
		CAP_NET_BIND_SERVICE CAP_NET_RAW CAP_SETFCAP CAP_SETGID CAP_SETPCAP CAP_SETUID CAP_SYS_CHROOT`)
	spec := format.Tree{
		"ociVersion": "1.1.0",
		"root":       format.Tree{"path": "rootfs"},
		"process": format.Tree{
			"cwd":             "/",
			"user":            format.Tree{"uid": 0, "gid": 0},
			"noNewPrivileges": true,
			"capabilities":    format.Tree{"bounding": capabilities, "effective": capabilities, "permitted": capabilities},
			"rlimits":         []format.Tree{{"type": "RLIMIT_NOFILE", "soft": 1 << 16, "hard": 1 << 20}},
		},
		"mounts": []format.Tree{
			mount("tmpfs", "/dev", "nosuid strictatime mode=755 size=65536k"),
			mount("mqueue", "/dev/mqueue", "nosuid noexec nodev"),
			mount("devpts", "/dev/pts", "nosuid noexec newinstance ptmxmode=0666 mode=0620 gid=5"),
			mount("proc", "/proc", "nosuid noexec nodev"),
			mount("sysfs", "/sys", "nosuid noexec nodev ro"),
		},
		"linux": format.Tree{
			"namespaces": []format.Tree{{"type": "ipc"}, {"type": "mount"}, {"type": "network"}, {"type": "pid"}, {"type": "uts"}},
			"resources":  format.Tree{"devices": []format.Tree{{"allow": false, "access": "rwm"}}},
			"maskedPaths": strings.Fields(`/proc/acpi /proc/asound /proc/kcore /proc/keys /proc/latency_stats
				/proc/sched_debug /proc/scsi /proc/timer_list /proc/timer_stats /sys/firmware`),
			"readonlyPaths": strings.Fields("/proc/bus /proc/fs /proc/irq /proc/sys /proc/sysrq-trigger"),
		},
	}
	format.Merge(spec, p.cfg.Node.Containerd.BaseRuntimeSpec)
	content, err := format.JSON.Encode(spec)
	if err != nil {
		return fmt.Errorf("writing %s: %w", RuntimeSpecPath, err)
	}
	file := resource.File{Path: RuntimeSpecPath, Content: content, Mode: 0o644, Format: format.JSON, Readers: []string{resource.Containerd}}
	variables, _ := format.Key{"process", "env"}.Get(spec).([]any)
	for _, variable := range variables {
		if name, value, _ := strings.Cut(fmt.Sprint(variable), "="); secret.InVariable(name, value) {
			file.Mode, file.Secret = 0o600, true
		}
	}
	p.plan.Files = append(p.plan.Files, file)
	return nil
}
