package agent

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
)

const (
	// heartbeat is the longest time between two steps.
	heartbeat = 10 * time.Second
	// The agent says that it has started after startPatience, however far it has
	// come, and after scriptPatience if cloud-init is waiting for it.
	startPatience  = 90 * time.Second
	scriptPatience = 10 * time.Second
	// diagnoseAfter is when a node that has not registered says why on its console.
	diagnoseAfter = 2 * time.Minute
)

// Resident is what an agent that stays has to do with its surroundings.
type Resident interface {
	// Watch asks for events about the plan's resources and these local sources.
	Watch(plan resource.Plan, sources []string, daemonsUp bool) error
	// Listen says where to serve metrics. Empty means the default.
	Listen(address string) error
	// Notify tells the service manager.
	Notify(message string)
	// Console writes a line where it can be read of a node that cannot be reached.
	Console(line string)
	// Diagnose returns the first cause of the node's not joining, and its remedy.
	Diagnose(ctx context.Context, cfg config.Config, f facts.Facts) string
}

// statusState is what has been said so far.
type statusState struct {
	cameUp, saidStarted, diagnosed bool
	fed, listenAt                  time.Time
	listening                      *string
	onConsole                      string
}

// publish tells everyone what has changed.
func (a *Agent) publish() {
	status := a.describe()
	before := a.status.Swap(status)
	changed := status.State != before.State || status.Reason != before.Reason
	if changed {
		a.logState(status, before)
	}
	for _, problem := range status.Problems {
		if !slices.Contains(before.Problems, problem) && problem.Message != status.Reason {
			a.Log.Warn(problem.Message)
		}
	}
	if a.Resident == nil {
		return
	}
	a.listen()
	a.report(status)
	a.diagnose(status)
	var message []string
	if changed {
		message = append(message, "STATUS="+strings.ReplaceAll(summary(status), "\n", "; "))
	}
	if !a.saidStarted && a.hasStarted(status) {
		a.saidStarted, message = true, append(message, "READY=1")
	}
	if a.now.Sub(a.fed) >= heartbeat/2 {
		a.fed, message = a.now, append(message, "WATCHDOG=1")
	}
	if len(message) > 0 {
		a.Resident.Notify(strings.Join(message, "\n"))
	}
}

func summary(status *api.Status) string {
	if status.State == api.Waiting {
		return status.Reason
	}
	return strings.TrimSuffix(string(status.State)+": "+status.Reason, ": ")
}

func (a *Agent) logState(status, before *api.Status) {
	switch status.State {
	case api.Failed:
		for line := range strings.Lines(summary(status)) {
			a.Log.Error(strings.TrimSpace(line))
		}
		// A daemon's last words differ by their time at least, and a console is small.
		if cause, _, _ := strings.Cut(status.Reason, ".service "); a.Resident != nil && cause != a.onConsole {
			a.onConsole = cause
			a.console(summary(status))
		}
	case api.Degraded:
		a.Log.Warn(summary(status))
	case api.Ready:
		a.onConsole = ""
		a.Log.Info("ready", "node", status.Node, "generation", status.Generation)
	case api.Waiting:
		if strings.Contains(status.Reason, ": ") || isLongWait(status.Reason) || before.State != api.Waiting {
			a.Log.Info(status.Reason)
		} else {
			a.Log.Debug(status.Reason)
		}
	}
}

// console writes off the loop's goroutine, since a serial port is slow.
func (a *Agent) console(line string) {
	a.spawn(func(context.Context) func() {
		a.Resident.Console(line)
		return func() {}
	})
}

func isLongWait(reason string) bool {
	return strings.HasPrefix(reason, forScripts) || reason == ForWarmPool
}

// hasStarted reports whether the first reconcile has gone as far as it can, so that
// the agent never holds up a boot that it waits for.
func (a *Agent) hasStarted(status *api.Status) bool {
	if status.State != api.Waiting || a.reached(a.started.Add(startPatience)) {
		return true
	}
	if a.sawScripts && !a.store.Boot.ScriptsDone && a.reached(a.identified.Add(scriptPatience)) {
		return true
	}
	// Scripts must find all files there, and the proxy in systemd's environment.
	return isLongWait(status.Reason) && len(a.plan.Waiting) == 0 && a.reloaded()
}

// listen serves metrics at the address of the config in effect, or at the default
// once it is clear that there will be no config soon.
func (a *Agent) listen() {
	var address string
	if a.target != nil {
		address = a.target.Config.Agent.Metrics.Address
	} else if a.proposal == nil && !a.reached(a.started.Add(time.Second)) {
		return
	}
	if a.listening == nil || *a.listening != address || a.troubles["metrics"] != nil && a.reached(a.listenAt) {
		a.listening, a.listenAt = &address, a.now.Add(localGrace)
		a.troubles["metrics"] = a.Resident.Listen(address)
	}
}

func (a *Agent) diagnose(status *api.Status) {
	registered := slices.ContainsFunc(status.Timeline, func(m api.Milestone) bool { return m.Name == "registered" })
	if a.diagnosed || registered || isLongWait(status.Reason) || !a.reached(a.started.Add(diagnoseAfter)) {
		return
	}
	a.diagnosed = true
	if a.target == nil {
		a.console("the node has not joined its cluster: " + status.Reason)
		return
	}
	cfg, f := a.target.Config, a.facts
	f.Lookups = a.target.Lookups
	a.spawn(func(ctx context.Context) func() {
		finding := a.Secrets.Hide(a.Resident.Diagnose(ctx, cfg, f))
		return func() {
			if finding != "" {
				a.Log.Error("the node has not joined its cluster: " + finding)
				a.console("the node has not joined its cluster: " + finding)
			}
		}
	})
}
