// Package resource holds the kinds of thing that a plan is made of, a file
// each. A resource is plain data that can compare itself with the machine.
package resource

import (
	"context"
	"errors"
	"strings"
)

// ID names a resource as kind:name, such as file:/etc/hosts.
type ID string

// Kind returns the part before the colon.
func (id ID) Kind() string {
	kind, _, _ := strings.Cut(string(id), ":")
	return kind
}

// Name returns the part after it.
func (id ID) Name() string {
	_, name, _ := strings.Cut(string(id), ":")
	return name
}

// The daemons that every node runs.
const (
	Containerd = "containerd.service"
	Kubelet    = "kubelet.service"
)

// A Resource is one thing that should be true of the machine. Two resources
// that are reflect.DeepEqual want the same thing.
type Resource interface {
	ID() ID
	// When says when the resource may be checked and applied.
	When() Order
	// Check compares the resource with the machine, and changes nothing. It
	// returns nil when they agree. Check and the Change's Apply run off the
	// loop's goroutine, beside other resources': they may block, until ctx ends.
	// After an error they are tried again, with back-off.
	Check(ctx context.Context, m *Machine) (*Change, error)
}

// Order places a resource among the others. Kinds embed it.
type Order struct {
	Phase Phase
	// Needs must hold first. An ID that is not in the plan is no obstacle.
	Needs []ID
	// Follows need only have begun.
	Follows []ID
	// Blocks names resources that need this one, as if it were in their Needs.
	Blocks []ID
}

// When implements part of Resource.
func (o Order) When() Order { return o }

// Phase is how far the boot must have come.
type Phase int

const (
	// Configure comes before the user's boot scripts.
	Configure Phase = iota
	// Run comes after them, and after every file is written and systemd has
	// read its own.
	Run
	// Join is Run, but held while the instance is in a warm pool.
	Join
)

// A Change is a difference between a resource and the machine.
type Change struct {
	// Summary says what differs, in a few words and with no secret.
	Summary string
	// Diff is a unified diff, where there is text that may be shown.
	Diff string
	// Apply removes the difference. It is safe to kill at any point: the next
	// Check finds what is left to do.
	Apply func(context.Context) error
}

// ErrSkipped, wrapped in Check's or Apply's error, says that the resource
// cannot hold and that the node is better off without it: the error is
// reported, the node is degraded, and what needs the resource goes ahead.
var ErrSkipped = errors.New("skipped")
