package resource

import (
	"io/fs"

	"github.com/nodeward/nodeward/agent/resource/format"
)

// File is a regular file, owned by root. Missing folders are made. All files
// are written before any other resource is checked, so nothing need list one
// in its Needs. A file that leaves the plan is removed, or given back as it
// was; a change to a unit file or to systemd's own config reloads systemd.
type File struct {
	Path    string
	Content []byte
	Mode    fs.FileMode
	// Format lets the file be compared by meaning.
	Format format.Format
	// Secret keeps the content out of every output. Mode must be 0600.
	Secret bool

	// Readers are the units that load the file when they start. One that runs
	// with other content is restarted.
	Readers []string
	// Reloads are the units that, if they run, are reloaded after a write.
	Reloads []string
	// Live are the keys whose change is no reason to restart a reader.
	Live []format.Key

	// Shared says that others may add keys, and change those in Yields.
	Shared bool
	Yields []format.Key
}
