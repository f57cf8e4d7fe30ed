package agent

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/systemd"
)

// systemdTimeout bounds the one thing that the loop itself waits for.
const systemdTimeout = 2 * time.Second

// A unit is what systemd last said of one, and what the agent wants of its run.
type unit struct {
	systemd.State
	// known says that there has been no event since, and asked none since it was asked for ahead.
	known, asked bool
	// unhealthy is a run that is to be replaced for its health, and ailment is what it had.
	unhealthy string
	ailment   error
	// replacing is the last run that was to be replaced, and reason is why.
	replacing, reason string
}

// unit returns a unit's state, and asks systemd only after an event. While systemd
// does not answer, the last answer stands.
func (a *Agent) unit(name string) *unit {
	u := a.units[name]
	if u == nil {
		u = &unit{}
		a.units[name] = u
	}
	if u.known || a.troubles["systemd"] != nil && !a.reached(a.askSystemdAt) {
		return u
	}
	ctx, cancel := context.WithTimeout(a.ctx, systemdTimeout)
	defer cancel()
	state, err := a.Machine.Systemd.State(ctx, name)
	a.troubles["systemd"] = err
	if err != nil {
		a.askSystemdAt = time.Now().Add(max(100*time.Millisecond, time.Since(a.now)))
		a.wake(a.askSystemdAt)
		return u
	}
	if u.Invocation != "" && state.Invocation != "" && state.Invocation != u.Invocation {
		a.countRestart(name, u)
	}
	u.State, u.known, u.asked = state, true, false
	return u
}

// askAhead fetches states that the first steps will need, while IMDS is being asked.
func (a *Agent) askAhead(names ...string) {
	for _, name := range names {
		u := &unit{asked: true}
		a.units[name] = u
		a.spawn(func(ctx context.Context) func() {
			state, err := a.Machine.Systemd.State(ctx, name)
			return func() {
				if err == nil && u.asked && !u.known {
					u.State, u.known = state, true
				}
			}
		})
	}
}

func (a *Agent) countRestart(name string, u *unit) {
	reason := "external"
	if u.replacing == u.Invocation {
		reason = u.reason
	}
	if slices.Contains(daemons, name) {
		a.counters.Restarts[shortName(name)+" "+reason]++
	} else if reason != "external" {
		a.counters.Restarts["other "+reason]++
	}
}

func shortName(unit string) string { return strings.TrimSuffix(unit, ".service") }

// observeUnits notes what each reader of a file has loaded. Before files are
// written, it does not trust that every event has arrived.
func (a *Agent) observeUnits(writing bool) {
	for _, name := range a.files.Readers() {
		if u := a.units[name]; u != nil && writing && !u.Stopped() {
			u.known = false
		}
		if u := a.unit(name); u.known {
			before := a.store.Boot.Loaded[name]
			a.files.Observe(name, u.State)
			a.unsaved = a.unsaved || a.store.Boot.Loaded[name] != before
		}
	}
}

// replace returns the run of a unit that must give way to a new one, if any must.
func (a *Agent) replace(name string) string {
	u, stale := a.unit(name), a.files.Stale(name, a.now)
	if !u.known || u.Invocation == "" || a.paused() || len(stale) == 0 && u.unhealthy != u.Invocation {
		return ""
	}
	if u.replacing != u.Invocation {
		u.replacing, u.reason = u.Invocation, "health"
		if len(stale) > 0 {
			u.reason = "config"
			a.Log.Info("restarting", "unit", name, "changed", stale)
		}
		if trial := a.store.State.Trial; trial != nil && !slices.Contains(trial.Restarted, name) {
			trial.Restarted, a.unsaved = append(trial.Restarted, name), true
		}
	}
	return u.Invocation
}

// restarts returns those that are due of units other than the daemons.
func (a *Agent) restarts() (list []resource.Resource) {
	for _, name := range a.files.Readers() {
		if slices.Contains(daemons, name) {
			continue
		}
		if run := a.replace(name); run != "" {
			list = append(list, resource.Restart{Order: resource.Order{Phase: resource.Run}, Name: name, Run: run})
		}
	}
	return list
}

func (a *Agent) reloaded() bool { return len(a.store.Boot.Owed)+len(a.store.Boot.Retired) == 0 }

// reload stops the units whose files are gone, and has systemd and others read what changed.
func (a *Agent) reload() {
	boot, manager := &a.store.Boot, a.Machine.Systemd
	if a.reloaded() {
		return
	}
	a.reloads.rests = false
	owed, retired := maps.Clone(boot.Owed), slices.Clone(boot.Retired)
	a.run(&a.reloads, nearby, func(ctx context.Context) (func(), error) {
		for _, name := range retired {
			if err := a.Machine.Retire(ctx, name); err != nil {
				a.Log.Debug("retiring a unit", "error", err) // As for one that was never loaded.
			}
		}
		for _, name := range slices.Sorted(maps.Keys(owed)) { // systemd's own name, "", comes first.
			if name == "" {
				if err := manager.DaemonReload(ctx); err != nil {
					return nil, err
				}
			} else if state, err := manager.State(ctx, name); err != nil {
				return nil, err
			} else if state.Running() {
				if err := manager.Reload(ctx, name); err != nil {
					a.Log.Error("a unit did not take its new files", "error", err)
				}
			}
		}
		return func() {
			maps.DeleteFunc(boot.Owed, func(name string, count int) bool { return count == owed[name] })
			boot.Retired, a.unsaved = boot.Retired[len(retired):], true
		}, nil
	})
}
