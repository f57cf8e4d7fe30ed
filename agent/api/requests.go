package api

import (
	"context"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/config"
)

// Agent is the running agent, or a Client of it. Each method that steers
// returns when what it asked for is done, with a sentence that says so.
type Agent interface {
	Status(context.Context) (Status, error)
	History(context.Context) ([]Generation, error)

	Diff(context.Context, Diff) (Differences, error)
	Init(context.Context, Init) (string, error)
	Reconcile(context.Context, Reconcile) (string, error)
	Rollback(context.Context, Rollback) (string, error)
	Pause(context.Context, Pause) (string, error)
	Adopt(context.Context, Adopt) (string, error)
}

// Generation is a change that ended.
type Generation struct {
	Number    int       `json:"number"`
	Time      time.Time `json:"time"`
	Current   bool      `json:"current"`
	Cause     string    `json:"cause"`
	Keys      []string  `json:"keys,omitempty"`
	Restarted []string  `json:"restarted,omitempty"`
	// Error is why it was rolled back, if it was.
	Error string `json:"error,omitempty"`
}

// Diff asks what would change.
type Diff struct {
	// Candidate is laid over the node's sources. A layer with the name of one of
	// theirs takes its place.
	Candidate []config.Layer `json:"candidate,omitempty"`
}

// Differences are what stands between the machine and a config.
type Differences struct {
	Changes  []Difference `json:"changes"`
	Restarts []string     `json:"restarts"`
	// Pending are the settings and files that wait for the next boot.
	Pending []string `json:"pending"`
	// Overlays are other people's edits, which stay.
	Overlays []Difference `json:"overlays"`
}

// Difference is one resource's part in Differences.
type Difference struct {
	Resource string `json:"resource"`
	Summary  string `json:"summary"`
	Diff     string `json:"diff,omitempty"`
}

// Init asks for running daemons now, whatever boot scripts are still to come.
type Init struct {
	// Given, if set, takes the place of user data from now on. A layer without
	// Data stands for the source that it names.
	Given []config.Layer `json:"given,omitempty"`
	// SkipConfig keeps the edits made to the files since they were written.
	SkipConfig bool `json:"skipConfig,omitempty"`
	// SkipRun asks for the files alone.
	SkipRun bool `json:"skipRun,omitempty"`
	// Daemons are the units to run. None means both.
	Daemons []string `json:"daemons,omitempty"`
}

// Runs reports whether a daemon is among those asked for.
func (r Init) Runs(daemon string) bool {
	return len(r.Daemons) == 0 || slices.Contains(r.Daemons, daemon)
}

// Reconcile asks to read every source and check every resource now.
type Reconcile struct {
	// Retry tries config again that was rolled back.
	Retry bool `json:"retry,omitempty"`
}

// Rollback asks for an earlier generation.
type Rollback struct {
	// Generation is zero for the good one before the present.
	Generation int `json:"generation,omitempty"`
}

// Pause holds repairs, restarts and changes. A zero Duration ends a pause.
type Pause struct {
	Duration time.Duration `json:"duration"`
}

// Adopt makes a file's present content part of what is wanted, or undoes that.
type Adopt struct {
	Path string `json:"path"`
	Undo bool   `json:"undo,omitempty"`
}
