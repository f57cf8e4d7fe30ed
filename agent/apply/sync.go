package apply

import (
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/config"
)

// Why drift is left, besides the path's policy.
const (
	whyPaused    = "paused"
	whyContested = "contested"
)

// Rules say what may be done about drift.
type Rules struct {
	// Scripts says that boot scripts are running: what they do is not drift.
	Scripts bool
	Paused  bool
	Paths   map[string]config.DriftPolicy
}

// Sync brings the marked files into line, and releases those that left the
// plan. What it is about to do is journalled first, so a crash loses neither a
// file's earlier content nor a reload that is due.
func (f *Files) Sync(now time.Time, rules Rules) {
	var writes []write
	for _, e := range f.entries {
		if e.dirty || !e.retry.IsZero() && !now.Before(e.retry) {
			if w, needed := f.examine(e, now, rules); needed {
				writes = append(writes, w)
			}
		}
	}
	if len(writes) > 0 {
		f.writeAll(writes, now)
	}
	if f.complete && f.leftover == nil {
		f.releaseUnplanned()
	}
}

// examine compares one file with the plan, and decides whether to write it.
func (f *Files) examine(e *entry, now time.Time, rules Rules) (write, bool) {
	e.dirty, e.scripted, e.drift, e.why, e.err, e.retry = false, false, "", "", nil, time.Time{}
	found, err := f.Machine.Inspect(e.Path)
	if rules.Scripts && f.Store.Boot.Seen[e.Path] == e.digests {
		e.scripted = err != nil || !e.sameContent(found)
		return write{}, false
	}
	if err == nil {
		err = f.claim(e, found)
	}
	if err != nil {
		e.fail(err, now)
		return write{}, false
	}
	record := f.Store.State.Files[e.Path]
	if record.Writing != "" && digests(e.File, found.Content).Whole == record.Writing {
		record.Wanted = record.Writing // An earlier run wrote it, and did not live to say so.
	}
	_, seen := f.Store.Boot.Seen[e.Path]
	lostAtBoot := !seen && strings.HasPrefix(e.Path, "/run/")
	repair := record.Wanted == e.digests.Whole && !lostAtBoot
	if repair && e.Shared && found.Content != nil && !e.sameContent(found) {
		f.learn(e, found.Content)
	}
	e.drift = e.difference(found)
	if e.drift == "" {
		f.settled(e)
		return write{}, false
	}
	if repair {
		e.why, e.retry = e.excuse(now, rules)
		if e.why != "" {
			return write{}, false
		}
	}
	return write{e, found, repair, record.Wanted == ""}, true
}

// settled notes that the file is as wanted.
func (f *Files) settled(e *entry) {
	e.drift, e.failures = "", 0
	record := f.Store.State.Files[e.Path]
	record.Wanted, record.Writing, record.Format, record.Reloads = e.digests.Whole, "", e.Format, e.Reloads
	f.Store.Boot.Seen[e.Path] = e.digests
}
