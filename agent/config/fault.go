package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/printable"
)

// Fault is something wrong with the config. It never quotes a secret.
type Fault struct {
	Source string `json:"source,omitempty"`
	// Part counts MIME parts from 1.
	Part       int    `json:"part,omitempty"`
	Line       int    `json:"line,omitempty"`
	Field      string `json:"field,omitempty"`
	Message    string `json:"message"`
	Suggestion string `json:"suggestion,omitempty"`
	// Fatal faults keep a node from booting. The others are set aside.
	Fatal bool `json:"fatal"`
	// Incomplete marks a fatal fault that a boot script or a further source can
	// still mend, by supplying what is missing.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Error is one line, in the form that editors and CI systems link to a file.
func (f Fault) Error() string {
	where := f.Source
	if f.Line > 0 {
		where += fmt.Sprintf(":%d", f.Line)
	}
	if f.Part > 0 {
		where += fmt.Sprintf(" (part %d)", f.Part)
	}
	text := strings.Join(slices.DeleteFunc([]string{where, f.Field, f.Message}, func(s string) bool { return s == "" }), ": ")
	if f.Suggestion != "" {
		text += "; " + f.Suggestion
	}
	return printable.Line(text)
}

// ID is the same for a fault that has only moved within its source.
func (f Fault) ID() string { return f.Source + "\x00" + f.Field + "\x00" + f.Message }

// Faults are in the order of their sources and lines.
type Faults []Fault

// Fatal returns the faults that keep a node from booting.
func (fs Faults) Fatal() Faults { return fs.where(func(f Fault) bool { return f.Fatal }) }

// OnlyIncomplete reports whether there are fatal faults, and all of them could
// be mended by supplying what is missing.
func (fs Faults) OnlyIncomplete() bool {
	fatal := fs.Fatal()
	return len(fatal) > 0 && !slices.ContainsFunc(fatal, func(f Fault) bool { return !f.Incomplete })
}

// NewSince returns the faults that old does not have.
func (fs Faults) NewSince(old Faults) Faults {
	known := make(map[string]bool, len(old))
	for _, f := range old {
		known[f.ID()] = true
	}
	return fs.where(func(f Fault) bool { return !known[f.ID()] })
}

// Err joins the faults, a line each. It is nil if there are none.
func (fs Faults) Err() error {
	errs := make([]error, len(fs))
	for i, f := range fs {
		errs[i] = f
	}
	return errors.Join(errs...)
}

func (fs Faults) where(keep func(Fault) bool) (kept Faults) {
	for _, f := range fs {
		if keep(f) {
			kept = append(kept, f)
		}
	}
	return kept
}
