package apply

import (
	"bytes"
	"cmp"
	"os"
	"time"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/state"
)

// An entry is a planned file and how it stands.
type entry struct {
	resource.File
	// wanted is Content with overlays, or else a pin. It is nil for a file
	// that is pinned as absent.
	wanted   []byte
	digests  state.Digests
	overlays []Overlay

	dirty bool
	// scripted says that the file holds a running boot script's edit.
	scripted bool
	// drift says how the file differs, if it was left so, and why says why.
	drift, why string
	err        error
	retry      time.Time
	failures   int
	contest    contest
}

func digests(file resource.File, content []byte) (d state.Digests) {
	if content != nil {
		d.Whole, d.Cold = file.Digests(content)
	}
	return d
}

// sameContent reports whether found means what is wanted.
func (e *entry) sameContent(found resource.OnDisk) bool {
	if found.Content == nil || e.wanted == nil {
		return !found.Exists && e.wanted == nil
	}
	return bytes.Equal(found.Content, e.wanted) || digests(e.File, found.Content) == e.digests
}

// difference says how found differs from what is wanted, or returns "".
func (e *entry) difference(found resource.OnDisk) string {
	switch {
	case e.wanted == nil:
		return ""
	case !found.Exists:
		return "missing"
	case !found.Mode.IsRegular():
		return "not a regular file"
	case !e.sameContent(found):
		return "content"
	case found.Mode != e.Mode:
		return "mode"
	case found.UID != os.Geteuid() || found.GID != os.Getegid():
		return "owner"
	}
	return ""
}

// excuse says why drift is to be left alone, and until when.
func (e *entry) excuse(now time.Time, rules Rules) (string, time.Time) {
	if policy := cmp.Or(rules.Paths[e.Path], config.Repair); policy != config.Repair {
		return string(policy), time.Time{}
	}
	if rules.Paused {
		return whyPaused, time.Time{}
	}
	if allowed, next := e.contest.allows(now); !allowed {
		return whyContested, next
	}
	return "", time.Time{}
}

func (e *entry) fail(err error, now time.Time) {
	e.failures++
	e.err, e.retry = err, now.Add(backOff(e.failures, time.Second, time.Minute))
}
