package install

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/state"
	"github.com/nodeward/nodeward/agent/systemd"
)

// Uninstall stops the agent and gives back what Install took. It stops no other
// daemon, and leaves their config, so a node stays one.
func Uninstall(ctx context.Context, target Target) error {
	m, err := open(target)
	if err != nil {
		return err
	}
	manager := &systemd.Client{}
	defer manager.Close()
	if m.live() {
		if agent, err := manager.State(ctx, agentUnit); err != nil {
			return err
		} else if !agent.Stopped() && agent.Active != "failed" {
			m.step("stop", agentUnit, func() error { return manager.Stop(ctx, agentUnit) })
		}
	}
	// kubelet reads its kubeconfig once, and runs the program named there for each token.
	signsIn := strings.Contains(m.text(kubelet.KubeconfigPath)+m.text(kubelet.BootstrapKubeconfigPath), m.binary())

	files := slices.Concat([]file{m.enablement(), m.nodeadm(), {path: sourcesDropIn}}, m.takeover(), m.agentUnits())
	if !signsIn || m.nodeadmBoots() {
		files = slices.Concat(files, m.daemonFiles(), m.kubeletUnits())
	}
	for _, f := range files {
		m.remove(f)
	}
	if signsIn {
		m.keepNode()
	} else {
		m.remove(file{path: EnvironmentFile})
		if !m.packaged {
			m.remove(file{path: m.binary()})
		}
	}
	if m.live() {
		m.reload(ctx, manager, false)
	}
	return m.finish(nil)
}

// What keepNode may leave, and a later Install takes away.
const (
	// keptSuffix names the link to the binary that the package's last scriptlet moves into its place.
	keptSuffix  = ".kept"
	sweeper     = "/etc/tmpfiles.d/nodeward.conf"
	bootKubelet = adminUnits + "multi-user.target.d/nodeward-kubelet.conf"
)

func (m *machine) leftovers() []file {
	return []file{{path: sweeper}, {path: bootKubelet}, {path: m.binary() + keptSuffix}}
}

// keepNode sees to it that a kubelet which the agent set up goes on getting
// tokens, and comes back after a reboot.
func (m *machine) keepNode() {
	binary := m.binary()
	if m.FromPackage && !m.exists(binary+keptSuffix) {
		m.step("link", binary+keptSuffix, func() error { return os.Link(m.at(binary), m.at(binary+keptSuffix)) })
	}
	if !m.nodeadmBoots() {
		m.put(file{path: bootKubelet, content: "[Unit]\nWants=kubelet.service\n" + signature, mode: 0o644})
		m.say("kubelet gets its tokens from %s, so that stays. So do kubelet's unit and config, and it starts at boot.", binary)
		return
	}
	store, _ := state.Open(m.Root) // Without it nodeadm decides for itself.
	m.briefNodeadm(store.State.Facts)
	sweep := "# What a kubelet of the last boot needed.\nr! " + EnvironmentFile + "\nr! " + sweeper + "\n"
	if m.FromPackage || !m.packaged {
		sweep += "r! " + binary + "\n"
		m.say("kubelet gets its tokens from %s, so that stays until the next boot, which is nodeadm's.", binary)
	}
	m.put(file{path: sweeper, content: sweep, mode: 0o644})
}
