package install

import (
	"strings"

	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/units"
)

const (
	agentUnit = "nodeward.service"
	// adminUnits wins over all other folders of units. nodeadm's are there.
	adminUnits = "/etc/systemd/system/"
	wantedDir  = adminUnits + "multi-user.target.wants/"
)

// embedded returns a file of units/ as it is to be at path.
func (m *machine) embedded(name, path string) file {
	return file{path: path, content: strings.ReplaceAll(units.Text(name), facts.Agent, m.binary()), mode: 0o644}
}

func (m *machine) unitPath(name string) string { return m.lib + "/systemd/system/" + name }

// agentUnits are those that the package has too.
func (m *machine) agentUnits() (files []file) {
	if m.packaged {
		return nil
	}
	for _, name := range []string{agentUnit, "nodeward-ready.service"} {
		files = append(files, m.embedded(name, m.unitPath(name)))
	}
	return files
}

func (m *machine) enablement() file {
	return file{path: wantedDir + agentUnit, link: m.unitPath(agentUnit)}
}

// daemonFiles are what containerd and kubelet need, with or without an agent.
// No package can own them, since on some nodes they must outlive it.
func (m *machine) daemonFiles() []file {
	return []file{
		m.embedded("runtime.slice", m.unitPath("runtime.slice")).signed(),
		m.embedded("kubelet.conf", m.unitPath("kubelet.service.d/50-nodeward.conf")),
		m.embedded("containerd.conf", m.unitPath("containerd.service.d/50-nodeward.conf")),
		m.embedded("networkd.conf", m.lib+"/systemd/networkd.conf.d/80-nodeward.conf"),
		m.embedded("default-link.conf", m.lib+"/systemd/network/99-default.link.d/80-nodeward.conf"),
		m.embedded("modules.conf", m.lib+"/modules-load.d/nodeward.conf"),
	}
}

// kubeletUnits has the unit for each place where systemd looks, the strongest first.
func (m *machine) kubeletUnits() (files []file) {
	for _, dir := range []string{adminUnits, "/usr/local/lib/systemd/system/", "/usr/lib/systemd/system/"} {
		unit := m.embedded("kubelet.service", dir+"kubelet.service").signed()
		if !m.exists("/usr/bin/kubelet") && m.bin != "/usr/bin" { // systemd does not search there.
			unit.content = strings.Replace(unit.content, "ExecStart=kubelet", "ExecStart="+m.bin+"/kubelet", 1)
		}
		files = append(files, unit)
	}
	return files
}

// kubeletUnit returns the unit, unless the image's own serves or is the
// administrator's. One that a package owns, as Kubernetes' does, is only outranked.
func (m *machine) kubeletUnit() []file {
	places := m.kubeletUnits()
	chosen := places[2]
	for i, unit := range places {
		if !m.exists(unit.path) || m.ours(unit) {
			continue
		}
		if strings.Contains(m.text(unit.path), kubelet.ArgsVariable) {
			return nil
		} else if i < 2 {
			m.say("Note: %s stays, but kubelet will lack its flags unless that unit reads /etc/eks/kubelet/environment and passes $%s.", unit.path, kubelet.ArgsVariable)
			return nil
		}
		chosen = places[1]
	}
	if m.lib == "/etc" {
		chosen = places[0]
	}
	return []file{chosen}
}
