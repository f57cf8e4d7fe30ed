package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/state"
)

// Node lists what to collect from this machine; self is nodeward's binary. It
// leaves out user data, the output of its scripts, and pods' logs, which may hold
// secrets of any shape.
func Node(self string) []Entry {
	entries := []Entry{
		command("nodeward/version.txt", self, "version"),
		command("nodeward/doctor.txt", self, "doctor"),
		command("nodeward/status.json", self, "status", "--json"),
		command("nodeward/history.json", self, "history", "--json"),
		command("nodeward/diff.txt", self, "diff"),
		command("nodeward/config-check.txt", self, "config", "check"),
		{"nodeward/config.yaml", runningConfig},
		command("system/uname.txt", "uname", "-a"),
		command("system/units.txt", "systemctl", "list-units", "--all", "--no-pager", "--type=service,mount,target"),
		command("system/jobs.txt", "systemctl", "list-jobs", "--no-pager"),
		command("system/space.txt", "df", "--local", "--output"),
		command("system/disks.txt", "lsblk", "--output=+FSTYPE,SERIAL,MODEL"),
		command("network/addresses.txt", "ip", "address"),
		command("network/routes.txt", "ip", "route", "show", "table", "all"),
		command("network/rules.txt", "ip", "rule"),
		command("network/rules6.txt", "ip", "-6", "rule"),
		command("containerd/plugins.txt", "ctr", "--timeout=5s", "--connect-timeout=2s", "plugins", "list"),
		command("containerd/images.txt", "ctr", "--timeout=5s", "--connect-timeout=2s", "--namespace=k8s.io", "images", "list"),
	}
	for _, pattern := range []string{
		"/etc/os-release", "/etc/eks/release", "/etc/resolv.conf", "/proc/cmdline", "/proc/meminfo", "/proc/mdstat", "/proc/1/mountinfo", "/proc/pressure/*",
		"/etc/containerd/*.toml", "/etc/containerd/conf.d/*.toml", "/etc/containerd/base-runtime-spec.json",
		"/etc/kubernetes/kubelet/*.json", "/etc/kubernetes/kubelet/config.json.d/*.conf", "/etc/eks/kubelet/environment",
		"/etc/eks/image-credential-provider/config.json", "/var/lib/kubelet/kubeconfig", "/etc/cni/net.d/*.conf", "/etc/cni/net.d/*.conflist",
	} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			entries = append(entries, file(path))
		}
	}
	journal := func(name, filter string) Entry {
		return command("journal/"+name+".log", "journalctl", "--quiet", "--no-pager", "--output=short-iso-precise", "--lines=50000", filter)
	}
	return append(entries,
		journal("networkd", "--unit=systemd-networkd"), journal("kernel", "--dmesg"), journal("nodeward", "--unit=nodeward"),
		journal("containerd", "--unit=containerd"), journal("kubelet", "--unit=kubelet"))
}

func runningConfig(_ context.Context, w io.Writer) error {
	target, err := state.InEffect("")
	if err != nil {
		return err
	}
	text, err := config.Dump(config.Redacted(target.Config))
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

func command(name string, argv ...string) Entry {
	return Entry{name, func(ctx context.Context, w io.Writer) error {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = w, w, time.Second
		err := cmd.Run()
		// A status other than zero is part of some commands' answers.
		if exit, is := errors.AsType[*exec.ExitError](err); err == nil || is && exit.Exited() {
			return nil
		}
		return fmt.Errorf("running %s: %w", strings.Join(argv, " "), err)
	}}
}

// file takes only what any user of the machine could read.
func file(path string) Entry {
	return Entry{"files" + path, func(_ context.Context, w io.Writer) error {
		if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Mode()&0o004 == 0) {
			return fmt.Errorf("left out, since its mode is %v", info.Mode())
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.Copy(w, f)
		return err
	}}
}
