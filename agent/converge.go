package agent

import (
	"maps"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/apply"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/kube"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/state"
)

const rescanInterval = time.Minute

// convergeState is what the machine is to run, and what must be looked at again.
type convergeState struct {
	// target is nil until there is config to run.
	target *state.Target
	plan   resource.Plan

	changedPaths map[string]bool
	lullEnds     time.Time
	rescanAt     time.Time
	rewatch      bool

	units   map[string]*unit
	reloads task
	// overlapping says that kubelet may start beside containerd.
	overlapping bool
	// askSystemdAt is when to ask again after systemd did not answer.
	askSystemdAt time.Time
}

// enact makes the machine's plan that of target. The next converge acts on it.
func (a *Agent) enact(target state.Target, plan resource.Plan) {
	a.keepScriptsEdits()
	a.target, a.plan, a.rewatch = &target, plan, true
	a.Secrets.Add(config.Sensitive(target.Config)...)
	a.useEnvironment(target.Config, true)
	a.files.Set(plan.Files, len(plan.Waiting) == 0)
	a.again()
}

// enactTarget is enact for a target that was planned before.
func (a *Agent) enactTarget(target state.Target) {
	plan, err := a.build(target)
	a.troubles["plan"] = err
	if err == nil {
		a.enact(target, plan)
	}
}

func (a *Agent) converge() {
	a.renewWatches()
	if a.target == nil {
		return
	}
	due, _ := a.files.Due(a.now)
	a.observeUnits(due)
	if due {
		a.files.Sync(a.now, apply.Rules{Scripts: !a.store.Boot.ScriptsDone, Paused: a.paused(), Paths: a.target.Config.Agent.Drift.Paths})
		a.counters.Reconciles++
		a.unsaved = true
		if len(a.plan.Waiting) == 0 {
			a.milestone("files", time.Now())
		}
	}
	_, next := a.files.Due(a.now)
	a.wake(next)
	a.reload()
	a.runner.Set(slices.Concat(a.plan.Resources, a.daemons(), a.restarts(), a.labelsOf(a.target.Config, a.plan)))
	if a.store.Boot.Live {
		a.save() // A restart that is not on record would not be watched after a crash.
	}
	// A boot goes on through a pause, or the daemons would start without their disks.
	a.wake(a.runner.Advance(a.now, a.paused() && a.store.Boot.Live, a.allowed))
	a.overlap()
}

// lookAround turns events, and the passing of time, into things to look at.
func (a *Agent) lookAround() {
	if len(a.changedPaths) > 0 && a.reached(a.lullEnds) {
		if a.changedPaths[""] {
			a.files.Touch()
		}
		a.files.Touch(slices.Collect(maps.Keys(a.changedPaths))...)
		a.changedPaths = nil
	}
	if a.rescanAt.IsZero() {
		a.rescanAt = a.now.Add(rescanInterval)
	} else if a.reached(a.rescanAt) {
		a.rescan()
	}
}

func (a *Agent) renewWatches() {
	if a.rewatch && a.Resident != nil {
		var local []string
		for uri := range a.feeds {
			if path, ok := source.Path(uri); ok {
				local = append(local, path)
			}
		}
		a.rewatch, a.troubles["watch"] = false, a.Resident.Watch(a.plan, local, a.cluster != nil)
	}
}

// rescan has everything on this machine looked at, in case an event was lost.
func (a *Agent) rescan() {
	a.rescanAt, a.rewatch = a.now.Add(rescanInterval), true
	a.files.Touch()
	a.store.Distrust()
	a.runner.Touch(func(resource.ID) bool { return true })
	for uri, f := range a.feeds {
		if _, local := source.Path(uri); local {
			f.after(0) // Not a poke: nothing is known to have changed, so a boot is not held for it.
		}
	}
	a.again()
	for _, u := range a.units {
		u.known = false
	}
	if a.proposal != nil && a.proposal.refusal != nil {
		a.proposal = nil // The disk may have room for the journal by now.
		if !a.store.Boot.Live {
			a.instance.poke() // And IMDS may have an address for which it gave 404.
		}
	}
}

// allowed reports whether the boot has come far enough for a resource.
func (a *Agent) allowed(r resource.Resource) bool {
	if d, is := r.(resource.Daemon); is {
		// A pause keeps a daemon from being acted on, not from being looked at.
		held := a.paused() && a.runner.Outcome(d.ID()).Done && (d.Start || a.unit(d.Name).Load == "masked")
		if held || a.store.Boot.Started[d.Name] == "" && a.files.Unwritten(d.Name) != nil || !a.wanted(d.Name) {
			return false
		}
	}
	// Disks are made ready while systemd reloads: both are slow.
	_, isMount := r.(resource.Mount)
	phase := r.When().Phase
	return a.holding(phase) == "" && (phase == resource.Configure || isMount || a.store.Boot.Owed[""] == 0)
}

func (a *Agent) repaired(id resource.ID) {
	a.counters.Repairs[id.Kind()]++
	a.event(kube.Warning, "DriftRepaired", string(id)+" had been changed, and was put back")
}

func (a *Agent) findings() []apply.Finding {
	return append(a.files.Findings(a.now), a.runner.Findings()...)
}

// working lists the resources that are being run. Labels take as long as the API server does.
func (a *Agent) working() []resource.ID {
	return slices.DeleteFunc(a.runner.Working(), func(id resource.ID) bool { return id == resource.NodeLabelsID })
}

// isUsers reports whether a resource runs the user's own program: a hook, or a unit
// other than the daemons. It may take any time, and may itself wait for the agent.
func isUsers(id resource.ID) bool {
	kind := id.Kind()
	return kind == "hook" || kind == "restart" || kind == "unit" && !slices.Contains(daemons, id.Name())
}

// lingers reports whether a program of the user's has yet to end its first run or start.
func (a *Agent) lingers(id resource.ID) bool { return isUsers(id) && !a.runner.Outcome(id).Done }
