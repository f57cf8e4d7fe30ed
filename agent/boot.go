package agent

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/atomicfile"
	"github.com/nodeward/nodeward/agent/bootstrap"
	"github.com/nodeward/nodeward/agent/cloudinit"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/state"
	"github.com/nodeward/nodeward/agent/systemd"
)

// What a phase of the boot can be held for.
const (
	forScripts  = "waiting for cloud-init"
	ForWarmPool = "waiting in a warm pool"
	forSources  = "reading config"
)

// bootState is what holds the daemons back at boot.
type bootState struct {
	// sawScripts says that cloud-init was found at work.
	sawScripts bool
	pollAt     time.Time

	warmTask task
	warm     bool
	// only limits a single reconcile. It is nil until that has been asked for.
	only *api.Init
}

// followScripts notices the end of the user's boot scripts, and takes in what they did.
func (a *Agent) followScripts() {
	boot := &a.store.Boot
	if boot.ScriptsDone {
		return
	}
	if a.sawScripts && a.reached(a.pollAt) { // A job that is dropped makes no event.
		a.pollAt = a.now.Add(time.Second)
		a.wake(a.pollAt)
		for _, name := range cloudinit.Units {
			if u := a.units[name]; u != nil {
				u.known = false
			}
		}
	}
	// Unless user data itself has been read, there is no telling what it holds.
	scripts := a.candidate == nil || a.candidate.Scripts || a.feeds[source.UserData] == nil
	running := cloudinit.Running(a.Machine.Root, scripts, func(name string) systemd.State { return a.unit(name).State })
	if running || a.troubles["systemd"] != nil {
		if running && !a.sawScripts {
			a.sawScripts, a.pollAt = true, a.now.Add(time.Second)
			a.wake(a.pollAt)
		}
		return
	}
	if a.sawScripts {
		a.keepScriptsEdits()
		a.rereadMachine()
		a.milestone("cloud-init", a.now)
	}
	boot.ScriptsDone, a.unsaved = true, true
}

// rereadMachine has all read again that a script may have changed.
func (a *Agent) rereadMachine() {
	for uri, f := range a.feeds {
		if _, local := source.Path(uri); local {
			f.poke() // With no lull: whoever was writing has finished.
		}
	}
	a.again()
	a.host.poke()
	if !a.store.Boot.Live && !a.resumed {
		a.instance.poke() // An interface that a script attached is the instance's own.
	}
	a.lookups.poke()
}

// keepScriptsEdits adopts what boot scripts have done to the files so far.
func (a *Agent) keepScriptsEdits() {
	if !a.store.Boot.ScriptsDone && a.target != nil {
		a.files.AdoptAll()
		a.unsaved = true
	}
}

// prepareForScripts writes the file that scripts for bootstrap.sh expect of the image.
func (a *Agent) prepareForScripts() {
	if a.store.Boot.ScriptsDone || !a.candidate.ScriptConfigures || !bootstrap.NeedsStub(a.candidate.layers) {
		return
	}
	path := a.Machine.Path(bootstrap.KubeletConfigPath)
	if _, err := os.Lstat(path); err == nil {
		return
	}
	if err := atomicfile.Write(path, []byte(bootstrap.Stub), 0o644); err != nil {
		a.Log.Warn("boot scripts will not find kubelet's config", "error", err)
	}
}

// scriptsMayConfigure reports whether config lacks only what a script may yet supply.
func (a *Agent) scriptsMayConfigure() bool {
	boot := &a.store.Boot
	return !boot.ScriptsDone && !boot.Released && a.candidate != nil && a.candidate.Faults.OnlyIncomplete()
}

// holding says why a phase may not begin, or returns "".
func (a *Agent) holding(phase resource.Phase) string {
	boot := &a.store.Boot
	switch {
	case phase == resource.Configure:
		return ""
	case a.Resident == nil && (a.only == nil || a.only.SkipRun):
		return "asked for the files alone"
	case boot.Live:
		return ""
	case !boot.ScriptsDone && (!boot.Released || boot.KubeletHeld && phase == resource.Join):
		return forScripts
	case !a.inputsRead() || a.store.State.Trial != nil && a.store.State.Trial.Error == "" && a.proposal != a.accepted:
		// What is being tried is not what the sources say, which may hold a taint.
		return forSources
	case a.resumed && a.proposal == nil && (a.awaitedTask == nil || !a.failedFor(a.awaitedTask, outageGrace)):
		return forSources // The target may be the last boot's.
	case phase == resource.Join && a.warm:
		return ForWarmPool
	case phase == resource.Join && a.warmTask.succeeded.IsZero() && !a.failedFor(&a.warmTask, outageGrace) && !a.failedFor(&a.instance, outageGrace):
		return "asking IMDS whether the instance is bound for a warm pool"
	}
	return ""
}

// inputsRead reports whether all on this machine has been read since it last changed.
func (a *Agent) inputsRead() bool {
	for uri, f := range a.feeds {
		if _, local := source.Path(uri); local && !f.fresh {
			return false
		}
	}
	return a.host.fresh && (!a.instance.poked && !a.instance.running || a.instance.err != nil)
}

// wanted reports whether a daemon is among those that this run is to start.
func (a *Agent) wanted(daemon string) bool {
	return a.only == nil || a.only.Runs(daemon)
}

// followWarmPool asks until the instance is bound for service.
func (a *Agent) followWarmPool() {
	if a.store.Boot.Live {
		return
	}
	a.run(&a.warmTask, nearby, func(ctx context.Context) (func(), error) {
		warm, err := source.Warmed(ctx, a.Cloud)
		if err != nil {
			return nil, err
		}
		return func() {
			a.warm = warm
			if warm {
				a.warmTask.after(source.NoticeInterval)
			}
		}, nil
	})
}

// milestone notes when the boot first reached a point.
func (a *Agent) milestone(name string, t time.Time) {
	boot := &a.store.Boot
	if !slices.ContainsFunc(boot.Timeline, func(m state.Milestone) bool { return m.Name == name }) {
		boot.Timeline, a.unsaved = append(boot.Timeline, state.Milestone{Name: name, Time: t}), true
	}
}
