// Package agent is the loop. One goroutine owns all state. Whatever happens, be
// it an event, a request, a deadline or the end of background work, it runs one
// step, which looks at how things stand and does or starts what is then due. A
// step never waits, and running one twice does no harm.
package agent

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/apply"
	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/cloudinit"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/state"
)

// Options are the agent's ties to the world.
type Options struct {
	Version string
	// Sources are read before those that config names, and before the drop-ins.
	Sources []string
	Machine *resource.Machine
	Cloud   *cloud.Client
	// Connect returns a client of the cluster for this Node.
	Connect func(cluster config.Cluster, node string) Cluster
	Log     *slog.Logger
	// Secrets is told every secret that the agent learns, before it can be logged.
	Secrets *Secrets
	// Resident is nil for a single reconcile.
	Resident Resident
}

// Agent keeps one machine a node.
type Agent struct {
	Options
	store  *state.Store
	files  apply.Files
	runner apply.Runner

	inbox   inbox
	results chan func()
	ctx     context.Context // That of all background work.
	workers sync.WaitGroup
	status  atomic.Pointer[api.Status]

	// now is the time of the present step, and next the deadline for the next.
	started, now, next time.Time
	// unsaved says that the store has changed.
	unsaved bool
	// troubles are the agent's own, by subject.
	troubles map[string]error
	counters api.Counters

	machineState
	sourceState
	changeState
	convergeState
	bootState
	healthState
	clusterState
	statusState
	requests []*request
}

// New returns an Agent that goes on from the state under the machine's root.
func New(options Options) *Agent {
	a := &Agent{Options: options, results: make(chan func()), started: time.Now(), troubles: map[string]error{}}
	a.inbox.bell = make(chan struct{}, 1)
	a.counters = api.Counters{Repairs: map[string]uint64{}, Restarts: map[string]uint64{}}
	a.feeds, a.checks, a.units = map[string]*feed{}, map[string]*task{}, map[string]*unit{}
	var err error
	if a.store, err = state.Open(a.Machine.Root); err != nil {
		a.Log.Error("stored state is damaged", "error", err)
	}
	a.store.Log, a.earlier = a.Log, a.store.State.Facts
	a.files = apply.Files{Machine: a.Machine, Store: a.store, Log: a.Log, Repaired: a.repaired}
	a.runner = apply.Runner{Machine: a.Machine, Log: a.Log, Go: a.spawn, Repaired: a.repaired, Ended: a.ended}
	a.status.Store(&api.Status{State: api.Waiting, Reason: "starting", Time: a.started, Version: a.Version})
	return a
}

// Run is the loop. It returns when ctx has ended, and all background work with it.
func (a *Agent) Run(ctx context.Context) {
	a.ctx = ctx
	a.askAhead(slices.Concat(cloudinit.Units[:2], daemons)...)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			a.workers.Wait()
			a.Machine.Release()
			a.keepScriptsEdits() // A script may be rebooting the machine.
			a.save()
			return
		case result := <-a.results:
			a.now = time.Now()
			result()
		case <-a.inbox.bell:
		case <-timer.C:
		}
		if ctx.Err() == nil {
			a.step()
			timer.Reset(time.Until(a.next))
		}
	}
}

func (a *Agent) step() {
	a.now = time.Now()
	a.next = a.now.Add(heartbeat)
	a.readInbox()
	a.gatherFacts()
	a.readSources()
	a.followWarmPool()
	if a.identify() {
		a.admitRequests()
		a.lookAround()
		a.followScripts()
		a.consider()
		a.converge()
		a.checkHealth()
		a.judge()
		a.tellCluster()
		a.readTags()
	}
	a.save()
	a.publish()
	a.answerRequests()
}

// wake asks for a step at t, unless that is the zero time.
func (a *Agent) wake(t time.Time) { a.next = apply.Earlier(a.next, t) }

// again asks for another step at once, for what this one has passed already.
func (a *Agent) again() { a.wake(a.now) }

// reached reports whether t has come, and otherwise asks for a step then.
func (a *Agent) reached(t time.Time) bool {
	if a.now.Before(t) {
		a.wake(t)
		return false
	}
	return true
}

// spawn runs work on another goroutine, and then its result on the loop's.
func (a *Agent) spawn(work func(context.Context) (result func())) {
	a.workers.Go(func() {
		result := work(a.ctx)
		select {
		case a.results <- result:
		case <-a.ctx.Done():
		}
	})
}

// save writes the store if it has changed. After a failure, every step tries again.
func (a *Agent) save() {
	if a.unsaved {
		err := a.store.Save()
		a.unsaved, a.troubles["state"] = err != nil, err
	}
}
