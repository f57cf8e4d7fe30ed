package facts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodeward/nodeward/agent/config"
)

const nvidiaVendor = "0x10de"

// GatherHost looks at the machine under root, which is empty on a node. With an
// error it still returns all that it found.
func GatherHost(ctx context.Context, root string) (Host, error) {
	m := machine(root)
	host := Host{
		CPUs:          m.cpus(),
		Cgroups:       "v1",
		FIPS:          m.text("/proc/sys/crypto/fips_enabled") == "1",
		NvidiaRuntime: m.has("/usr/bin/nvidia-container-runtime"),
		PauseArchive:  m.has(PauseArchive),
	}
	if m.has("/sys/fs/cgroup/cgroup.controllers") {
		host.Cgroups = "v2"
	}
	m.findPrograms(&host)
	devices, _ := os.ReadDir(m.path("/sys/bus/pci/devices"))
	host.NvidiaGPU = slices.ContainsFunc(devices, func(device os.DirEntry) bool {
		return m.text("/sys/bus/pci/devices/"+device.Name()+"/vendor") == nvidiaVendor
	})

	var kubeletErr, containerdErr, sizeErr error
	var wg sync.WaitGroup
	wg.Go(func() { host.Kubelet, kubeletErr = m.version(ctx, "kubelet") })
	host.Containerd, containerdErr = m.version(ctx, "containerd")
	wg.Wait()
	if _, err := fmt.Sscanf(m.text("/proc/meminfo"), "MemTotal: %d kB", &host.Memory); err != nil || host.CPUs == 0 {
		sizeErr = errors.New("cannot count the machine's CPUs and memory: are /proc and /sys mounted?")
	}
	host.Memory *= 1024
	return host, errors.Join(kubeletErr, containerdErr, sizeErr)
}

// machine is the root of a machine's files.
type machine string

func (m machine) path(path string) string { return filepath.Join("/", string(m), path) }

func (m machine) has(path string) bool {
	_, err := os.Stat(m.path(path))
	return err == nil
}

// text returns a small file's content, or nothing.
func (m machine) text(path string) string {
	data, _ := os.ReadFile(m.path(path))
	return strings.TrimSpace(string(data))
}

// cpus counts the CPUs that are online, as kubelet will, whichever of them this
// process is confined to. The kernel lists them as 0-3,8,10-11.
func (m machine) cpus() (count int) {
	for span := range strings.SplitSeq(m.text("/sys/devices/system/cpu/online"), ",") {
		var first, last int
		switch n, _ := fmt.Sscanf(span, "%d-%d", &first, &last); n {
		case 1:
			count++
		case 2:
			count += last - first + 1
		}
	}
	return count
}

// program returns the path of an installed program, or nothing. It looks where
// systemd does, since PATH is the caller's, and then where Flatcar keeps extras.
func (m machine) program(name string) string {
	for _, folder := range []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/opt/bin"} {
		if path := folder + "/" + name; m.has(path) {
			return m.path(path)
		}
	}
	return ""
}

// version prefers the image's note of a program's version, because running the
// program from a volume that is still loading takes many seconds.
func (m machine) version(ctx context.Context, name string) (config.Version, error) {
	note, program := "/etc/eks/"+name+"-version.txt", m.program(name)
	if version, err := config.ParseVersion(m.text(note)); err == nil && !outdates(program, m.path(note)) {
		return version, nil
	}
	if program == "" {
		return config.Version{}, fmt.Errorf("%s is not installed: the image must have it in /usr/bin or /usr/local/bin", name)
	}
	out, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return config.Version{}, fmt.Errorf("running %s --version: %w", program, err)
	}
	version, err := config.ParseVersion(string(out))
	if err != nil {
		return version, fmt.Errorf("reading the version of %s: %w", program, err)
	}
	return version, nil
}

// outdates reports whether the program was replaced after the image build that
// wrote the note.
func outdates(program, note string) bool {
	const buildTime = time.Hour
	programInfo, programErr := os.Stat(program)
	noteInfo, noteErr := os.Stat(note)
	return programErr == nil && noteErr == nil && programInfo.ModTime().Sub(noteInfo.ModTime()) > buildTime
}
