package facts

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// Where an EKS image has the programs that the plan names.
const (
	Agent              = "/usr/bin/nodeward"
	Runc               = "/usr/sbin/runc"
	CredentialProvider = "/etc/eks/image-credential-provider/ecr-credential-provider"
)

// PauseArchive is where an EKS image has the pause image.
const PauseArchive = "/etc/eks/pause.tar"

// SOCI is the unit of the snapshotter that FastImagePull needs.
const SOCI = "soci-snapshotter.service"

// CredentialProviderVariable names another place for CredentialProvider.
const CredentialProviderVariable = "ECR_CREDENTIAL_PROVIDER_BIN_PATH"

// findPrograms notes which of those programs the machine has elsewhere, or lacks.
func (m machine) findPrograms(host *Host) {
	if !m.has(Agent) {
		// An installed copy is better than this process's, which may be a download.
		self, _ := os.Executable()
		host.Agent = cmp.Or(strings.TrimPrefix(m.program("nodeward"), strings.TrimSuffix(m.path("/"), "/")), self)
	}
	host.CredentialProvider = os.Getenv(CredentialProviderVariable)
	for _, path := range []string{Runc, cmp.Or(host.CredentialProvider, CredentialProvider)} {
		if !m.has(path) {
			host.Missing = append(host.Missing, path)
		}
	}
	hasSOCI := func(prefix string) bool { return m.has(prefix + "/systemd/system/" + SOCI) }
	if !slices.ContainsFunc([]string{"/etc", "/usr/lib", "/usr/local/lib", "/lib"}, hasSOCI) {
		host.Missing = append(host.Missing, SOCI)
	}
}
