package install

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/nodeward/nodeward/agent/resource/format"
)

// packageFolder is there only if the deb or RPM is.
const packageFolder = "/usr/share/nodeward"

// layout is where a distribution lets files go.
type layout struct {
	// bin holds programs, and lib the folders systemd and modules-load.d.
	bin, lib string
	// packaged says that the binary and the agent's units are the package manager's.
	packaged bool
}

func (l layout) binary() string { return l.bin + "/nodeward" }

// detect finds the layout. All that have a /usr to write to share one: Amazon
// Linux 2023, Debian, Ubuntu and the RHEL family.
func (m *machine) detect() error {
	release := format.ParseEnvironment(cmp.Or(m.text("/etc/os-release"), m.text("/usr/lib/os-release")))
	family := strings.Fields(release["ID"] + " " + release["ID_LIKE"])
	major, _, _ := strings.Cut(release["VERSION_ID"], ".")
	if release["ID"] == "amzn" && major == "2" || slices.Contains(family, "rhel") && major == "7" {
		return errors.New(release["PRETTY_NAME"] + " is not supported: its systemd is too old for nodeward's units")
	}
	m.layout = layout{bin: "/usr/bin", lib: "/usr/lib", packaged: m.exists(packageFolder)}
	readOnly := slices.Contains(family, "flatcar") || errors.Is(unix.Access(m.resolve("/usr/bin"), unix.W_OK), unix.EROFS)
	if readOnly {
		m.bin, m.lib = "/opt/bin", "/etc"
	}
	return m.err
}
