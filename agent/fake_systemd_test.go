package agent_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/systemd"
)

// What a daemon's files must hold for it to fail, each in its own way.
const (
	killsKubelet      = `"maxPods": 13`
	killsKubeletLater = `"maxPods": 14`
	hangsKubelet      = `"maxPods": 12`
	killsCRI          = "max_concurrent_downloads = 13"
)

// stuckUnit never finishes starting, as if ordered after something that waits for the agent.
const stuckUnit = "stuck.service"

// reads are the files that the imitation daemons load when they start.
var reads = map[string][]string{
	resource.Containerd: {"/etc/containerd/config.toml"},
	resource.Kubelet:    {"/etc/kubernetes/kubelet/config.json", "/etc/kubernetes/kubelet/config.json.d/40-nodeadm.conf"},
}

// manager imitates systemd with the two daemons under Restart=always, so that the
// loop can be run through days in a second. The real ones are in test/e2e.
type manager struct {
	root    string
	changed func(unit string)

	mu    sync.Mutex
	units map[string]*run
	// asked counts the starts and restarts that the agent asked for.
	asked map[string]int
	runs  int
	off   bool
	// freezes makes each new run hang from its start.
	freezes bool
}

type run struct {
	systemd.State
	loaded string
	frozen bool
}

func (m *manager) with(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
}

// fileTime is now by the clock of files' times, which a bubble does not fake. It
// returns a time that every write is either before or after. The kernel stamps a
// file by its fine clock or its coarse one, which may lag by more than a tick.
func fileTime() time.Time {
	var now, coarse unix.Timespec
	for _ = unix.ClockGettime(unix.CLOCK_REALTIME, &now); coarse.Nano() <= now.Nano(); {
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 200_000}, nil)
		_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &coarse)
	}
	return time.Unix(now.Unix())
}

// start needs the lock.
func (m *manager) start(unit string) {
	m.runs++
	r := &run{State: systemd.State{Load: "loaded", Active: "active", Sub: "running", Invocation: fmt.Sprint(m.runs), Started: fileTime()}}
	for _, path := range reads[unit] {
		content, _ := os.ReadFile(filepath.Join(m.root, path))
		r.loaded += string(content)
	}
	m.units[unit], r.frozen = r, m.freezes || strings.Contains(r.loaded, hangsKubelet)
	if strings.Contains(r.loaded, killsKubelet) {
		m.later(100*time.Millisecond, unit, r, m.crash)
	} else if strings.Contains(r.loaded, killsKubeletLater) {
		m.later(8*time.Second, unit, r, m.crash)
	}
	m.changed(unit)
}

func (m *manager) crash(unit string) {
	r := m.units[unit]
	r.Active, r.Sub = "activating", "auto-restart"
	m.later(5*time.Second, unit, r, m.start)
	m.changed(unit)
}

func (m *manager) later(d time.Duration, unit string, r *run, then func(string)) {
	time.AfterFunc(d, func() {
		m.with(func() {
			if m.units[unit] == r && !m.off {
				then(unit)
			}
		})
	})
}

func (m *manager) State(ctx context.Context, unit string) (state systemd.State, err error) {
	m.with(func() {
		if state = (systemd.State{Load: "loaded", Active: "inactive"}); m.units[unit] != nil {
			state = m.units[unit].State
		}
	})
	return state, ctx.Err()
}

func (m *manager) Restart(ctx context.Context, unit string) error {
	if unit == stuckUnit {
		<-ctx.Done()
	}
	if ctx.Err() == nil {
		m.with(func() { m.asked[unit]++; m.start(unit) })
	}
	return ctx.Err()
}

func (m *manager) Start(ctx context.Context, unit string) error { return m.Restart(ctx, unit) }

func (m *manager) StartAhead(ctx context.Context, unit, _ string) error { return m.Restart(ctx, unit) }

func (m *manager) Stop(_ context.Context, unit string) error {
	m.with(func() { delete(m.units, unit); m.changed(unit) })
	return nil
}

func (m *manager) DaemonReload(context.Context) error {
	m.with(func() { m.asked["daemon-reload"]++ })
	return nil
}

func (*manager) Reload(context.Context, string) error           { return nil }
func (*manager) Enable(context.Context, string) error           { return nil }
func (*manager) Disable(context.Context, string) error          { return nil }
func (*manager) Unmask(context.Context, string) error           { return nil }
func (*manager) RunOnce(context.Context, systemd.Command) error { return nil }
func (*manager) LastWords(context.Context, string) string       { return "unlucky number" }

func (m *manager) probe(_ context.Context, d resource.Daemon) (err error) {
	m.with(func() {
		switch r := m.units[d.Name]; {
		case r == nil || !r.Running() || r.frozen || strings.Contains(r.loaded, killsKubelet):
			err = errors.New("no answer")
		case strings.Contains(r.loaded, killsCRI):
			err = resource.Broken{Err: errors.New("the CRI plugin did not load")}
		}
	})
	return err
}
