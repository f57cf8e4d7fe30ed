package resource_test

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/systemd"
)

// host is a machine in a folder, whose systemd knows one state and logs its calls.
type host struct {
	resource.Systemd
	t     *testing.T
	root  string
	state systemd.State
	calls []string
}

func newHost(t *testing.T, pathsAndContents ...string) *host {
	h := &host{t: t, root: t.TempDir()}
	for i := 0; i < len(pathsAndContents); i += 2 {
		h.write(pathsAndContents[i], pathsAndContents[i+1])
	}
	return h
}

func (h *host) State(context.Context, string) (systemd.State, error) { return h.state, nil }

func (h *host) RunOnce(ctx context.Context, job systemd.Command) error {
	if !strings.HasPrefix(job.Unit, "nodeward-hook-") {
		h.calls = append(h.calls, strings.Join(job.Args, " "))
		return nil
	}
	cmd := exec.CommandContext(ctx, job.Args[0], job.Args[1:]...)
	cmd.Dir = h.root
	return cmd.Run()
}

func (h *host) write(path, content string) {
	h.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(h.root+path), 0o700), os.WriteFile(h.root+path, []byte(content), 0o600)); err != nil {
		h.t.Fatal(err)
	}
}

// holds checks a file's content, but for space around it. A missing file is empty.
func (h *host) holds(path, want string) {
	h.t.Helper()
	if got, _ := os.ReadFile(h.root + path); strings.TrimSpace(string(got)) != want {
		h.t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

func (h *host) reboot() { _ = os.RemoveAll(h.root + "/run") }

func (h *host) try(r resource.Resource) (changed bool, err error) {
	change, err := r.Check(h.t.Context(), &resource.Machine{Root: h.root, Systemd: h})
	if change == nil {
		return false, err
	}
	return true, change.Apply(h.t.Context())
}

// settle applies resources, and checks that each then holds.
func (h *host) settle(resources ...resource.Resource) {
	h.t.Helper()
	for _, r := range resources {
		_, err := h.try(r)
		if changed, again := h.try(r); err != nil || again != nil || changed {
			h.t.Fatalf("%s: %v; then changed %v: %v", r.ID(), err, changed, again)
		}
	}
}

// fails checks that a resource fails with these words, and whether the node goes on.
func (h *host) fails(r resource.Resource, words string, skipped bool) {
	h.t.Helper()
	if _, err := h.try(r); err == nil || !strings.Contains(err.Error(), words) || errors.Is(err, resource.ErrSkipped) != skipped {
		h.t.Errorf("%s: got %v, want %q, skipped: %v", r.ID(), err, words, skipped)
	}
}

func (h *host) called(want string) {
	h.t.Helper()
	if got := strings.Join(h.calls, "; "); got != want {
		h.t.Errorf("systemd was told %q, want %q", got, want)
	}
}

func TestHookRunsOnceABoot(t *testing.T) {
	h, hook := newHost(t), resource.Hook{Name: "first", Command: "echo -n x >>ran", Awaits: "a secret"}
	h.fails(hook, "waits for a secret", false)
	hook.Awaits = ""
	h.settle(hook)
	hook.Name = "second" // Another was put before it.
	h.settle(hook)
	h.holds("/ran", "x")
	h.reboot()
	h.settle(hook)
	h.holds("/ran", "xx")
}

func TestOnlyARequiredHookIsTriedAgain(t *testing.T) {
	for optional, ran := range map[bool]string{true: "x", false: "xx"} {
		h, hook := newHost(t), resource.Hook{Name: "bad", Command: "echo -n x >>ran\nfalse\necho past >>ran", Optional: optional}
		h.fails(hook, "the hook bad", optional)
		h.fails(hook, "the hook bad", optional)
		h.holds("/ran", ran)
	}
}

func TestModuleIsLoadedOnce(t *testing.T) {
	h := newHost(t, "/sys/module/ip_vs/refcnt", "0")
	h.settle(resource.Module{Name: "ip-vs"}, resource.Module{Name: "built-in"})
	h.called("/sbin/modprobe -- built-in")
}

func TestHostNameLeavesOtherLines(t *testing.T) {
	h := newHost(t, "/etc/hosts", "10.0.0.9 api\n#10.0.0.8 api\n127.0.0.1 localhost")
	h.settle(resource.HostName{Name: "api", Addrs: []netip.Addr{netip.MustParseAddr("10.0.0.2"), netip.MustParseAddr("10.0.0.1")}})
	h.holds("/etc/hosts", "#10.0.0.8 api\n127.0.0.1 localhost\n10.0.0.2\tapi\n10.0.0.1\tapi")
}

func TestEFANeedsDeviceAndDriver(t *testing.T) {
	h := newHost(t, "/sys/bus/pci/devices/ena/modalias", "pci:v00001D0Fd0000EC20sv00000000")
	h.fails(resource.EFA{}, "has no EFA", true)
	h.write("/sys/bus/pci/devices/0000:00:06.0/modalias", "pci:v00001D0Fd0000EFA1sv00001D0F")
	h.fails(resource.EFA{}, "0000:00:06.0 has no driver", true)
	h.write("/sys/bus/pci/devices/0000:00:06.0/driver", "")
	h.settle(resource.EFA{})
}

func TestLeftoversGoOnlyWhileNoPodCanNeedThem(t *testing.T) {
	started := time.Now()
	for _, c := range []struct {
		kubelet    systemd.State
		task, want string
	}{
		{systemd.State{Active: "inactive"}, "/none", ""},
		{systemd.State{Active: "failed", Started: started}, "/none", ""},
		{systemd.State{Active: "active", Started: started}, "/none", "policy"},
		{systemd.State{Active: "failed", Started: started}, "/tasks/pod", "policy"},
		{systemd.State{Active: "inactive"}, "/tasks/pod", "policy"},
	} {
		h := newHost(t, "/checkpoint", "policy", c.task, "")
		h.state = c.kubelet
		h.settle(resource.Leftovers{Paths: []string{"/checkpoint"}, Tasks: "/tasks"})
		h.holds("/checkpoint", c.want)
	}
}

func TestShutdownDelayWithoutLogind(t *testing.T) {
	newHost(t).fails(resource.ShutdownDelay{AtLeast: time.Minute}, "set kubelet's shutdownGracePeriod to 0s", true)
}
