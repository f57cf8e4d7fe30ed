package apply

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/resource"
)

// A Finding is something that is not as planned.
type Finding struct {
	ID resource.ID
	// What differs, and Why it was left so.
	What, Why string
	Err       error
}

// Contested reports whether another writer is fighting for the resource.
func (f Finding) Contested() bool { return f.Why == whyContested }

func (f Finding) String() string {
	if f.Err != nil {
		return fmt.Sprintf("%s: %v", f.ID, f.Err)
	}
	return fmt.Sprintf("%s is %s: %s", f.ID, f.Why, f.What)
}

// FileID names a file as a resource.
func FileID(path string) resource.ID { return resource.ID("file:" + path) }

// Findings lists the files that have drifted, are contested, or cannot be written.
func (f *Files) Findings(now time.Time) []Finding {
	var findings []Finding
	for _, e := range f.entries {
		switch {
		case e.err != nil || e.drift != "" && e.why != string(config.Ignore):
			findings = append(findings, Finding{FileID(e.Path), e.drift, e.why, e.err})
		case e.contest.active(now):
			findings = append(findings, Finding{ID: FileID(e.Path), What: "rewritten again and again", Why: whyContested})
		}
	}
	for path, err := range f.leftover {
		findings = append(findings, Finding{ID: FileID(path), Err: err})
	}
	return findings
}

// Unwritten says why a file that the unit reads could not be written, if one could not.
func (f *Files) Unwritten(unit string) error {
	for _, e := range f.entries {
		if e.err != nil && slices.Contains(e.Readers, unit) {
			return e.err
		}
	}
	return nil
}

// Findings lists the resources that have drifted or failed.
func (r *Runner) Findings() []Finding {
	var findings []Finding
	for _, j := range r.jobs {
		if j.err != nil || j.drift != "" {
			findings = append(findings, Finding{j.ID(), j.drift, j.why, j.err})
		}
	}
	return findings
}
