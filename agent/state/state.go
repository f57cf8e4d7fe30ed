// Package state is what the agent remembers: State for the life of the
// instance, and Boot until the next reboot.
package state

import (
	"io/fs"
	"time"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource/format"
)

// Version is the format of the files that this package writes.
const Version = 1

// State survives reboots. It belongs to the instance named in Facts.
type State struct {
	Version int         `json:"version"`
	Facts   facts.Facts `json:"facts"`

	// Sources holds the last copy of each remote source, by URI.
	Sources map[string][]config.Layer `json:"sources"`
	// Given are the layers that a script handed to init or bootstrap. They take
	// the place of user data, but for one without Data, which stands for the
	// source that it names.
	Given []config.Layer    `json:"given,omitempty"`
	Tags  map[string]string `json:"tags,omitzero"`

	// Taints are those that kubelet had when it first ran, and so registered the Node with.
	Taints *string `json:"taints,omitempty"`

	// History lists the changes that ended, oldest first.
	History []Generation `json:"history,omitempty"`
	// Current is the number of the last good generation, or 0.
	Current int `json:"current"`
	// Trial is the journal of the change in progress.
	Trial    *Trial     `json:"trial,omitempty"`
	Rejected *Rejection `json:"rejected,omitempty"`

	// Files has a record for each path that the agent has claimed.
	Files map[string]*File `json:"files"`
	// Restarts are the times when each unit was restarted for its health.
	Restarts map[string][]time.Time `json:"restarts"`
}

// Target is what a generation asks for. A rotated secret is a change like any other.
type Target struct {
	Config  config.Config `json:"config"`
	Lookups facts.Lookups `json:"lookups"`
}

// Generation describes one change. Its Target is stored apart.
type Generation struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	// Cause names the sources that changed, or the command.
	Cause string `json:"cause"`
	// Keys are the settings that changed.
	Keys      []string `json:"keys,omitempty"`
	Restarted []string `json:"restarted,omitempty"`
	// Error is why the change was rolled back. It is empty for a good one.
	Error string `json:"error,omitempty"`
	// Inputs has a digest of each source that the change was made from.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Faults are what was set aside in those sources.
	Faults config.Faults `json:"faults,omitempty"`
}

// Trial is a change that has begun, and is neither committed nor rolled back.
// With Error set, it is being rolled back.
type Trial struct {
	Generation
	// Digest identifies the sources' content, for a Rejection.
	Digest string `json:"digest"`
	// Excused names the checks and resources that did not pass before the
	// change. All others are its gate.
	Excused []string `json:"excused,omitempty"`
	// Live says that the node was running when the change began.
	Live bool `json:"live,omitempty"`
}

// Rejection keeps content that was rolled back from being tried again.
type Rejection struct {
	Digest string    `json:"digest"`
	Cause  string    `json:"cause"`
	Error  string    `json:"error"`
	Time   time.Time `json:"time"`
	// Retry is set when the rollback did not help, so the fault lay elsewhere.
	Retry time.Time `json:"retry,omitzero"`
}

// File is the record of a managed path.
type File struct {
	// Wanted is the digest of what the agent last put, or found, in place.
	Wanted string `json:"wanted,omitempty"`
	// Writing is the digest of what the agent is about to put there instead.
	Writing string `json:"writing,omitempty"`
	// Format and Reloads are as last planned, for when the file leaves the plan.
	Format  format.Format `json:"format,omitempty"`
	Reloads []string      `json:"reloads,omitempty"`
	// Original describes what was there before, if anything was.
	Original *Original `json:"original,omitempty"`
	// Adopted holds the edits of boot scripts, and those that a person adopted.
	Adopted *Edit `json:"adopted,omitempty"`
	// Added holds add-ons' keys in a shared file.
	Added *Edit `json:"added,omitempty"`
	// Inherited says that Added was found at a takeover, when add-ons' keys cannot be
	// told from nodeadm's own. It lasts for that boot, as it would have under nodeadm.
	Inherited bool `json:"inherited,omitempty"`
}

// Original is a file or link that the agent replaced. Its content is stored apart.
type Original struct {
	Mode fs.FileMode `json:"mode"`
	UID  int         `json:"uid"`
	GID  int         `json:"gid"`
	Link string      `json:"link,omitempty"`
}

// Edit is someone's change to a file, as its content before and after.
type Edit struct {
	Before []byte `json:"before"`
	After  []byte `json:"after"`
}

// Boot survives restarts of the agent, and nothing more.
type Boot struct {
	Version int `json:"version"`
	// Identified says that State and its Facts are known to be of this instance and boot.
	Identified bool `json:"identified,omitempty"`
	// ScriptsDone says that the user's boot scripts have had their say.
	ScriptsDone bool `json:"scriptsDone,omitempty"`
	// Released says that a script asked for the daemons before then.
	Released bool `json:"released,omitempty"`
	// KubeletHeld says that it asked for containerd alone.
	KubeletHeld bool `json:"kubeletHeld,omitempty"`
	// Live says that kubelet has run, so there may be pods.
	Live bool `json:"live,omitempty"`
	// Started has, for each daemon that has been up, the last run that answered. One
	// that is then found stopped was stopped by someone.
	Started     map[string]string `json:"started"`
	PausedUntil time.Time         `json:"pausedUntil,omitzero"`

	// Seen has, for each file, its digests when it was last as wanted.
	Seen map[string]Digests `json:"seen"`
	// Loaded is what each unit's process read when it started.
	Loaded map[string]*Loaded `json:"loaded"`
	// Pins hold files at their present content until the next boot.
	Pins map[string]Pin `json:"pins"`
	// Owed counts the writes that each unit has yet to be reloaded for. The
	// name "" stands for systemd itself.
	Owed map[string]int `json:"owed"`
	// Retired are units whose file was removed, and that have yet to be stopped.
	Retired []string `json:"retired,omitempty"`

	Timeline []Milestone `json:"timeline,omitempty"`
}

// Digests identify a file's meaning. They are empty for a missing file.
type Digests struct {
	Whole string `json:"whole"`
	// Cold leaves out the keys that change without a restart.
	Cold string `json:"cold"`
}

// Loaded is what one run of a unit read.
type Loaded struct {
	Invocation string `json:"invocation"`
	// Files maps paths to cold digests.
	Files map[string]string `json:"files"`
}

// Pin is content that stands in for what is planned, while that stays the same.
type Pin struct {
	Planned string `json:"planned"`
	// Content is nil for a file that stays absent.
	Content []byte `json:"content"`
}

// Milestone is a point that the boot has reached.
type Milestone struct {
	Name string    `json:"name"`
	Time time.Time `json:"time"`
}
