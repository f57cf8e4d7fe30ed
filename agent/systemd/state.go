package systemd

import (
	"context"
	"encoding/hex"
	"fmt"
	"time"
)

// State is what systemd knows of a unit.
type State struct {
	// Load is loaded, not-found, masked or bad-setting.
	Load string
	// Active is active, activating, deactivating, reloading, inactive or failed.
	Active string
	// Sub refines Active: running, auto-restart, exited and so on.
	Sub string
	// Enablement is enabled, disabled, static and so on.
	Enablement string
	// Invocation identifies one run of the unit.
	Invocation string
	// Started is when that run began. It is zero if there was none in this boot.
	Started time.Time
	// Queued says that a job is waiting or running.
	Queued bool
	// Outdated says that the unit's files changed since systemd read them.
	Outdated bool
	// Killed says that a service has failed by not stopping in time when told to.
	Killed bool
}

// Running reports whether the unit is up.
func (s State) Running() bool { return s.Active == "active" || s.Active == "reloading" }

// Crashed reports whether the unit's last run ended badly, and no other has begun.
func (s State) Crashed() bool { return s.Active == "failed" || s.Sub == "auto-restart" }

// Stopped reports whether the unit is down, or going down, on request.
func (s State) Stopped() bool { return s.Active == "inactive" && !s.Queued }

// State returns the unit's state. A unit that does not exist has one too.
func (c *Client) State(ctx context.Context, unit string) (State, error) {
	conn, err := c.connect()
	if err != nil {
		return State{}, err
	}
	props, err := conn.GetUnitPropertiesContext(ctx, unit)
	if err != nil {
		return State{}, fmt.Errorf("asking systemd about %s: %w", unit, away(err))
	}
	state := State{
		Load:       property[string](props, "LoadState"),
		Active:     property[string](props, "ActiveState"),
		Sub:        property[string](props, "SubState"),
		Enablement: property[string](props, "UnitFileState"),
		Invocation: hex.EncodeToString(property[[]byte](props, "InvocationID")),
		Outdated:   property[bool](props, "NeedDaemonReload"),
	}
	if job := property[[]any](props, "Job"); len(job) > 0 {
		state.Queued = job[0] != uint32(0)
	}
	if micros := property[uint64](props, "InactiveExitTimestamp"); micros != 0 {
		state.Started = time.UnixMicro(int64(micros))
	}
	if state.Active == "failed" {
		result, err := conn.GetServicePropertyContext(ctx, unit, "Result") // Other kinds of unit have none.
		state.Killed = err == nil && result.Value.Value() == "timeout"
	}
	return state, nil
}

func property[T any](props map[string]any, name string) T {
	value, _ := props[name].(T)
	return value
}
