package install

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/systemd"
)

// live reports whether the target is this machine, and not an image or a chroot.
func (m *machine) live() bool {
	root, rootErr := os.Stat(m.Root)
	init, initErr := os.Stat("/proc/1/root")
	elsewhere := rootErr != nil || initErr == nil && !os.SameFile(root, init)
	return m.Root == "/" && !elsewhere && m.exists("/run/systemd/system")
}

// startAgent has systemd read the units, and the agent run the installed binary
// and settings. It restarts nothing else.
func (m *machine) startAgent(ctx context.Context, upgrade bool) error {
	if !m.live() {
		return nil
	}
	manager := &systemd.Client{}
	defer manager.Close()
	states := map[string]systemd.State{}
	for _, name := range []string{agentUnit, resource.Kubelet, nodeadmRun} {
		state, err := manager.State(ctx, name)
		if err != nil {
			return err
		}
		states[name] = state
	}
	agent := states[agentUnit]
	m.reload(ctx, manager, agent.Outdated)
	if slices.ContainsFunc(m.changed, func(path string) bool { return strings.Contains(path, "/modules-load.d/") }) {
		m.step("load", "the kernel modules", func() error {
			_ = manager.Restart(ctx, "systemd-modules-load.service") // It fails for anyone's missing module.
			return nil
		})
	}
	// In a boot script, nodeadm may have been about to start kubelet.
	isNode := states[resource.Kubelet].Running() || states[nodeadmRun].Queued
	switch stopped := agent.Stopped() || agent.Active == "failed"; {
	case !stopped && m.changedSince(agent.Started):
		m.step("restart", agentUnit, func() error { return manager.Restart(ctx, agentUnit) })
	case !stopped || upgrade:
	case isNode:
		m.step("start", agentUnit, func() error { return manager.Start(ctx, agentUnit) })
	default:
		m.say("The agent starts at the next boot, or with: systemctl start nodeward")
	}
	return nil
}

// changedSince reports whether the agent would now start with other files than it did then.
func (m *machine) changedSince(started time.Time) bool {
	return slices.ContainsFunc([]string{m.binary(), m.unitPath(agentUnit), EnvironmentFile, sourcesDropIn}, func(path string) bool {
		var info unix.Stat_t // A package sets the time of modification, but cannot set that of change.
		return slices.Contains(m.changed, path) || unix.Stat(path, &info) == nil && time.Unix(info.Ctim.Unix()).After(started)
	})
}

// reload has systemd read its units, if any changed: a reload can cut containers off from their GPUs.
func (m *machine) reload(ctx context.Context, manager *systemd.Client, outdated bool) {
	if outdated || slices.ContainsFunc(m.changed, func(path string) bool { return strings.Contains(path, "/systemd/system/") }) {
		m.step("reload", "systemd", func() error { return manager.DaemonReload(ctx) })
	}
}
