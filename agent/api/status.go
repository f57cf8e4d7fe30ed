// Package api is how people and scripts see and steer the running agent: the
// types, which are also the commands' JSON, and both ends of the socket.
package api

import "time"

// State is the node's condition in one word.
type State string

// The states.
const (
	// Ready is a node whose daemons serve, and of which nothing is known to be wrong.
	Ready State = "ready"
	// Waiting is a node that is on its way up.
	Waiting State = "waiting"
	// Degraded is a node whose daemons serve, with Problems.
	Degraded State = "degraded"
	// Failed is a node that has no config to run, or whose daemons do not serve.
	Failed State = "failed"
)

// Status is all that the agent knows of how the node stands. It holds no secret.
type Status struct {
	State State `json:"state"`
	// Reason says why the state is not ready.
	Reason   string    `json:"reason,omitempty"`
	Problems []Problem `json:"problems,omitempty"`

	// Time is when the loop last looked.
	Time       time.Time `json:"time"`
	Version    string    `json:"version"`
	Instance   string    `json:"instance,omitempty"`
	Node       string    `json:"node,omitempty"`
	Generation int       `json:"generation"`

	Sources []Source `json:"sources,omitempty"`
	Daemons []Daemon `json:"daemons,omitempty"`
	Checks  []Check  `json:"checks,omitempty"`
	Drift   []Drift  `json:"drift,omitempty"`
	// Overlays are other people's edits that are kept.
	Overlays []Overlay `json:"overlays,omitempty"`
	// Pending are the settings and files that wait for the next boot.
	Pending  []string   `json:"pending,omitempty"`
	Change   *Change    `json:"change,omitempty"`
	Rejected *Rejection `json:"rejected,omitempty"`
	Notices  []Notice   `json:"notices,omitempty"`

	PausedUntil       time.Time   `json:"pausedUntil,omitzero"`
	CertificateExpiry time.Time   `json:"certificateExpiry,omitzero"`
	Timeline          []Milestone `json:"timeline,omitempty"`
	Counters          Counters    `json:"counters"`
}

// Serving reports whether both daemons serve.
func (s Status) Serving() bool { return s.State == Ready || s.State == Degraded }

// Problem is something wrong with the node.
type Problem struct {
	// Kind is config, rejected, source, resource, check or agent.
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// Source is a place that config or tags are read from.
type Source struct {
	URI string `json:"uri"`
	// Read is the time of the last read that worked.
	Read time.Time `json:"read,omitzero"`
	// Polled says that the source is read again and again.
	Polled bool   `json:"polled,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Daemon is containerd or kubelet.
type Daemon struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// State is systemd's word for it.
	State   string    `json:"state"`
	Since   time.Time `json:"since,omitzero"`
	Healthy bool      `json:"healthy"`
	Error   string    `json:"error,omitempty"`
}

// Check is a health check's last result.
type Check struct {
	Name  string `json:"name"`
	Error string `json:"error,omitempty"`
}

// Drift is a resource that differs from the plan, and was left so.
type Drift struct {
	Resource string `json:"resource"`
	What     string `json:"what"`
	// Why is report, paused or contested.
	Why string `json:"why"`
}

// Overlay is a set of keys in a managed file that are someone else's.
type Overlay struct {
	Path string `json:"path"`
	// By is add-on or adopted.
	By   string   `json:"by"`
	Keys []string `json:"keys,omitempty"`
}

// Change is a change of config that has not ended.
type Change struct {
	Cause string `json:"cause"`
	// Stage says what it is doing, or waiting for.
	Stage string `json:"stage"`
	// At is when it will be applied, if that is known.
	At time.Time `json:"at,omitzero"`
}

// Rejection is config that is not in effect, and why.
type Rejection struct {
	// Cause names the sources that changed.
	Cause string `json:"cause"`
	Error string `json:"error"`
	// RolledBack tells config that was tried from config that was refused unread by any daemon.
	RolledBack bool `json:"rolledBack"`
	// Retry is when it will be tried again, if it will.
	Retry time.Time `json:"retry,omitzero"`
}

// Notice is EC2's word that the instance will, or may, go away.
type Notice struct {
	Kind   string    `json:"kind"`
	Time   time.Time `json:"time,omitzero"`
	Detail string    `json:"detail"`
	Action string    `json:"action"`
}

// Milestone is a point that the boot has reached.
type Milestone struct {
	Name string    `json:"name"`
	Time time.Time `json:"time"`
}

// Counters count from the agent's start.
type Counters struct {
	Reconciles uint64 `json:"reconciles"`
	Commits    uint64 `json:"commits"`
	Rollbacks  uint64 `json:"rollbacks"`
	IMDSErrors uint64 `json:"imdsErrors"`
	// Repairs are by kind of resource.
	Repairs map[string]uint64 `json:"repairs,omitempty"`
	// Restarts are by "unit reason": the unit is containerd, kubelet or other, and
	// the reason config, health or external.
	Restarts map[string]uint64 `json:"restarts,omitempty"`
}
