package resource

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nodeward/nodeward/agent/systemd"
)

// Daemon is containerd or kubelet: a unit that counts as up only when it
// answers. Its ID is UnitID(Name). Plans leave the two daemons out: the loop
// adds them, kubelet only to a plan that is not Waiting. A resource that must
// come before one names it in Blocks, and one that must come after, in Needs.
type Daemon struct {
	Order
	Name string
	// Address is where it answers for its health: a socket's path, or a host and port.
	Address string
	// Replace names a run of the unit that must give way to a new one. Naming the
	// run makes a restart happen once, however often it is checked.
	Replace string
	// Start says that a stopped unit is to be started. Without it, someone meant it.
	Start bool
	// Ahead names a unit that it need not wait for at that start, though it is ordered after it.
	Ahead string
}

// ErrStopped is the error of a daemon that someone stopped.
var ErrStopped = errors.New("was stopped by someone, and stays so until `systemctl start` starts it")

// Broken is the error of a daemon that it is pointless to wait for: it has
// died, or has itself said that it cannot serve.
type Broken struct{ Err error }

func (b Broken) Error() string { return b.Err.Error() }

// IsBroken reports whether err is a Broken.
func IsBroken(err error) bool {
	_, is := errors.AsType[Broken](err)
	return is
}

// StartTimeout allows for binaries that load from a cold volume, and for a
// containerd with hundreds of containers to recover.
const StartTimeout = 3 * time.Minute

// ID implements Resource.
func (d Daemon) ID() ID { return UnitID(d.Name) }

// Check implements Resource. Crashes are left to systemd, and are only reported.
func (d Daemon) Check(ctx context.Context, m *Machine) (*Change, error) {
	run, err := m.Systemd.State(ctx, d.Name)
	if err != nil {
		return nil, err
	}
	change := func(summary string, steps ...unitStep) *Change {
		return &Change{Summary: summary, Apply: func(ctx context.Context) error {
			d.Start = true
			for _, step := range steps {
				if err := step(ctx, d.Name); errors.Is(err, systemd.ErrJobFailed) {
					return Broken{err}
				} else if err != nil {
					return err
				}
			}
			return d.await(ctx, m, systemd.State{Active: "active"})
		}}
	}
	switch {
	case run.Load == "not-found":
		return nil, Broken{fmt.Errorf("the image has no %s", d.Name)}
	case run.Stopped() && !d.Start:
		return nil, fmt.Errorf("%s %w", d.Name, ErrStopped)
	case run.Load == "masked":
		return change("masked", m.Systemd.Unmask, m.Systemd.Start), nil
	case run.Stopped() && d.Ahead != "":
		return change("not running", func(ctx context.Context, name string) error { return m.Systemd.StartAhead(ctx, name, d.Ahead) }), nil
	case run.Stopped():
		return change("not running", m.Systemd.Start), nil
	case d.Replace != "" && d.Replace == run.Invocation:
		return change("due for a restart", m.Systemd.Restart), nil
	}
	return nil, d.await(ctx, m, run)
}

// await returns when the daemon answers, or is seen not to be going to. run is
// what systemd last said of it.
func (d Daemon) await(ctx context.Context, m *Machine, run systemd.State) (err error) {
	// Neither daemon says when it begins to answer. Asking it is cheap; asking systemd is not.
	const systemdEvery = 250 * time.Millisecond
	for began, asked := time.Now(), time.Now(); ; {
		if time.Since(asked) >= systemdEvery {
			if run, err = m.Systemd.State(ctx, d.Name); err != nil {
				return err
			}
			asked = time.Now()
		}
		switch {
		case run.Crashed() && !run.Queued || run.Stopped() && d.Start:
			return Broken{fmt.Errorf("%s died: %s", d.Name, m.Systemd.LastWords(ctx, d.Name))}
		case run.Stopped():
			return fmt.Errorf("%s %w", d.Name, ErrStopped)
		case !run.Running():
			err = errors.New("systemd is still starting it, or what it needs")
		default:
			if err = m.Probe(ctx, d); err == nil || IsBroken(err) {
				return err
			}
		}
		waited := time.Since(began)
		if waited > StartTimeout {
			return fmt.Errorf("%s has not answered in %v: %w", d.Name, StartTimeout, err)
		}
		select {
		case <-time.After(min(5*time.Millisecond+waited/20, systemdEvery)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
