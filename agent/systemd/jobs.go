package systemd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	sd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
)

// ErrJobFailed says that systemd tried, and the unit did not do as asked.
var ErrJobFailed = errors.New("failed")

type jobFunc func(conn *sd.Conn, ctx context.Context, unit, mode string, done chan<- string) (int, error)

// Start starts a unit, even one that has hit its start limit.
func (c *Client) Start(ctx context.Context, unit string) error {
	return c.job(ctx, "starting", unit, afterReset((*sd.Conn).StartUnitContext))
}

// Restart restarts or starts a unit, even one that has hit its start limit.
func (c *Client) Restart(ctx context.Context, unit string) error {
	return c.job(ctx, "restarting", unit, afterReset((*sd.Conn).RestartUnitContext))
}

// Stop stops a unit.
func (c *Client) Stop(ctx context.Context, unit string) error {
	return c.job(ctx, "stopping", unit, (*sd.Conn).StopUnitContext)
}

// Reload makes a running unit read its config again, by a restart if it knows
// no other way.
func (c *Client) Reload(ctx context.Context, unit string) error {
	return c.job(ctx, "reloading", unit, (*sd.Conn).ReloadOrTryRestartUnitContext)
}

func afterReset(start jobFunc) jobFunc {
	return func(conn *sd.Conn, ctx context.Context, unit, mode string, done chan<- string) (int, error) {
		_ = conn.ResetFailedUnitContext(ctx, unit) // It fails for a unit that is not loaded, which has nothing to reset.
		return start(conn, ctx, unit, mode, done)
	}
}

func (c *Client) job(ctx context.Context, doing, unit string, enqueue jobFunc) error {
	conn, err := c.connect()
	if err != nil {
		return err
	}
	done := make(chan string, 1) // go-systemd blocks all signals on this send.
	if _, err := enqueue(conn.Conn, ctx, unit, "replace", done); err != nil {
		return fmt.Errorf("%s %s: %w", doing, unit, away(err))
	}
	select {
	case result := <-done:
		if result == "done" {
			return nil
		}
		words := c.LastWords(ctx, unit)
		if result == "canceled" { // Another job took its place.
			return fmt.Errorf("%s %s: canceled", doing, unit)
		} else if result != "failed" {
			words = result + ": " + words
		}
		return fmt.Errorf("%s %s %w: %s", doing, unit, ErrJobFailed, strings.TrimSuffix(words, ": "))
	case <-conn.ctx.Done():
		err = ErrAway
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	return fmt.Errorf("%s %s: %w", doing, unit, err)
}

// Command is a program to run to its end as a transient unit: outside the
// agent's sandbox and lifetime, with its output in the journal.
type Command struct {
	// Unit ends in .service.
	Unit, Description string
	// Args are passed as they are, with no expansion.
	Args    []string
	Timeout time.Duration
}

// RunOnce runs cmd, and fails if it does. Where an earlier run of the agent
// left the same unit running, it waits for that instead.
func (c *Client) RunOnce(ctx context.Context, cmd Command) error {
	state, err := c.State(ctx, cmd.Unit)
	if err != nil {
		return err
	}
	if state.Active == "activating" {
		return c.job(ctx, "running", cmd.Unit, (*sd.Conn).StartUnitContext)
	}
	type execEx struct {
		Path        string
		Args, Flags []string
	}
	props := []sd.Property{
		sd.PropDescription(cmd.Description),
		sd.PropType("oneshot"),
		{Name: "ExecStartEx", Value: dbus.MakeVariant([]execEx{{cmd.Args[0], cmd.Args, []string{"no-env-expand"}}})},
		{Name: "TimeoutStartUSec", Value: dbus.MakeVariant(uint64(cmd.Timeout.Microseconds()))},
	}
	return c.job(ctx, "running", cmd.Unit, afterReset(
		func(conn *sd.Conn, ctx context.Context, unit, mode string, done chan<- string) (int, error) {
			return conn.StartTransientUnitContext(ctx, unit, mode, props, done)
		}))
}
