package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/nic"
	"github.com/nodeward/nodeward/agent/state"
)

const nodeadmRun = "nodeadm-run.service"

// nodeadm is the link by which scripts that call nodeadm get nodeward.
func (m *machine) nodeadm() file {
	return file{path: m.bin + "/nodeadm", link: "nodeward", shared: true}
}

// takeover returns what takes the place of nodeadm's files. Its links in
// multi-user.target.wants stay, and so lead to the stand-ins.
func (m *machine) takeover() []file {
	files := []file{
		// These would hand each ENI that the CNI attaches to systemd-networkd.
		{path: "/etc/udev/rules.d/90-eks.rules", link: os.DevNull, shared: true},
		{path: adminUnits + "udev-net-manager@.service", link: os.DevNull, shared: true},
	}
	for _, name := range []string{"nodeadm-boot-hook.service", "nodeadm-config.service", nodeadmRun} {
		files = append(files, m.embedded(name, adminUnits+name).signed())
	}
	files = slices.DeleteFunc(files, func(f file) bool {
		masked := m.readLink(f.path) == os.DevNull
		return !m.exists(f.path+asideSuffix) && (!m.exists(f.path) || masked)
	})
	script := m.embedded("bootstrap.sh", "/etc/eks/bootstrap.sh").signed()
	script.content, script.mode = strings.Replace(script.content, "exec nodeward ", "exec "+m.binary()+" ", 1), 0o755
	return append(files, script)
}

// nodeadmBoots reports whether nodeadm, once it has its units back, sets the
// node up at the next boot.
func (m *machine) nodeadmBoots() bool {
	return m.exists(wantedDir+nodeadmRun) && m.text(adminUnits+nodeadmRun) != ""
}

// briefNodeadm leaves the notes by which nodeadm's udev rule knows the CNI's
// cards. Without them it would give those to systemd-networkd: any that is
// attached from now on, and at the next boot all.
func (m *machine) briefNodeadm(known facts.Facts) {
	if m.exists(state.RunDir) {
		m.put(file{path: "/run/nodeadm/init", mode: 0o644})
	}
	own := append([]facts.Link{known.Links.Primary}, known.Links.Secondary...)
	for _, card := range nic.Cards(m.Root) {
		path := filepath.Join("/etc/eks/nodeadm/udev-net-manager", filepath.Base(known.Instance.ID), card.Name)
		if known.Links.Primary.MAC != "" && !m.exists(path) && !slices.ContainsFunc(own, func(l facts.Link) bool { return l.MAC == card.MAC }) {
			m.put(file{path: path, content: "cni", mode: 0o644})
		}
	}
}
