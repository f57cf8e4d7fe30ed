package resource

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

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

// Digests identifies what content means as this file, first whole, and then
// without the Live keys. Content that does not parse means only its bytes.
func (f File) Digests(content []byte) (whole, cold string) {
	tree, err := f.Format.Parse(content)
	if err != nil || f.Format == format.Text {
		return Digest(content), Digest(content)
	}
	var all, fixed []byte
	for _, key := range format.Changed(nil, tree) {
		value, err := json.Marshal(key.Get(tree))
		if err != nil { // TOML has nan and inf.
			value = fmt.Append(nil, key.Get(tree))
		}
		line := fmt.Appendf(nil, "%s=%s\n", key, value)
		all = append(all, line...)
		if !key.Under(f.Live...) {
			fixed = append(fixed, line...)
		}
	}
	return Digest(all), Digest(fixed)
}

// Digest identifies bytes.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// Diff shows how one content of the file becomes another, unless it is private.
func (f File) Diff(from, to []byte) string {
	if f.Secret || f.Mode&0o044 == 0 {
		return ""
	}
	return udiff.Unified(f.Path, f.Path, f.tidy(from), f.tidy(to))
}

// tidy lays content out in one way, so that a diff shows only what matters.
func (f File) tidy(content []byte) string {
	if tree, err := f.Format.Parse(content); err == nil && len(content) > 0 {
		if tidied, err := f.Format.Encode(tree); err == nil {
			content = tidied
		}
	}
	if f.Format == format.Env {
		return strings.ReplaceAll(string(content), " --", " \\\n    --")
	}
	return string(content)
}

// ConfiguresSystemd reports whether systemd must be reloaded for a change to path.
func ConfiguresSystemd(path string) bool {
	for _, dir := range []string{"/etc", "/run", "/usr/lib", "/usr/local/lib", "/lib"} {
		if strings.HasPrefix(path, dir+"/systemd/system") {
			return true
		}
	}
	return false
}
