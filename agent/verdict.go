package agent

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/systemd"
)

// How long something may fail before it counts. Much does for a moment.
const (
	localGrace  = 10 * time.Second
	remoteGrace = time.Minute
	sourceGrace = 10 * time.Minute
)

// verdict says whether the node is up, and if not, why not.
func (a *Agent) verdict() (api.State, string) {
	p := a.proposal
	switch {
	case a.identified.IsZero():
		return a.unidentified()
	case a.scriptsMayConfigure() && a.target == nil:
		return api.Waiting, forScripts + " to supply the cluster's details"
	case p != nil && p.refusal != nil && (a.target == nil || a.holding(resource.Run) == forSources && a.inputsRead()):
		return api.Failed, "the config is refused: " + p.refusal.Error()
	case a.target == nil && a.troubles["plan"] != nil:
		return api.Failed, a.troubles["plan"].Error()
	case a.candidate == nil && (a.target == nil || a.holding(resource.Run) == forSources):
		if _, local := source.Path(a.awaited); local && a.awaitedTask != nil && a.failedFor(a.awaitedTask, localGrace) {
			return api.Failed, a.awaiting().Error()
		}
		return api.Waiting, a.awaiting().Error()
	case a.target == nil && a.delayed != nil:
		return api.Waiting, a.delayed.Stage
	case a.target == nil:
		return api.Waiting, a.waitingFor([]string{"AWS"})
	}
	for _, name := range daemons {
		if state, reason := a.daemonVerdict(name); state != api.Ready && a.wanted(name) {
			return state, reason
		}
	}
	if !a.cameUp { // The pause image, above all, is yet to come.
		for _, id := range a.working() {
			if !isUsers(id) && !a.runner.Outcome(id).Done {
				return api.Waiting, "waiting for " + string(id)
			}
		}
	}
	a.cameUp = true
	return api.Ready, ""
}

func (a *Agent) unidentified() (api.State, string) {
	if err := cmp.Or(a.troubles["image"], a.host.err); err != nil {
		return api.Failed, err.Error()
	} else if a.failedFor(&a.instance, 3*time.Second) { // Until then, the network is just coming up.
		return api.Waiting, "waiting for IMDS: " + a.instance.err.Error()
	}
	return api.Waiting, "asking IMDS what instance this is"
}

func (a *Agent) daemonVerdict(name string) (api.State, string) {
	id := resource.UnitID(name)
	outcome := a.runner.Outcome(id)
	switch check, u := a.checks[name], a.unit(name); {
	case name == resource.Kubelet && len(a.plan.Waiting) > 0:
		return api.Waiting, a.waitingFor(a.plan.Waiting)
	case errors.Is(outcome.Err, systemd.ErrAway) && !a.reached(outcome.Since.Add(localGrace)):
		if a.store.Boot.Started[name] == "" {
			return api.Waiting, outcome.Err.Error()
		}
		return api.Ready, ""
	case outcome.Err != nil:
		return api.Failed, outcome.Err.Error()
	case check != nil && a.failedFor(check, localGrace):
		return api.Failed, check.err.Error()
	case outcome.Busy && u.ailment != nil && u.unhealthy == a.store.Boot.Started[name]: // No later run has answered.
		return api.Failed, u.ailment.Error()
	case outcome.Done:
		return api.Ready, ""
	case a.files.Unwritten(name) != nil:
		return api.Failed, a.files.Unwritten(name).Error()
	}
	if reason := a.holding(a.daemon(name).Phase); reason != "" {
		return api.Waiting, reason
	}
	obstacle := a.runner.Obstacle(id)
	switch blocked := a.runner.Outcome(obstacle); {
	case blocked.Err == nil:
		return api.Waiting, "waiting for " + string(obstacle)
	case errors.Is(blocked.Err, resource.ErrAwaits):
		return api.Waiting, a.waitingFor(a.plan.Waiting)
	case a.reached(blocked.Since.Add(localGrace)):
		return api.Failed, fmt.Sprintf("%s needs %s: %v", name, obstacle, blocked.Err)
	default:
		return api.Waiting, fmt.Sprintf("waiting for %s: %v", obstacle, blocked.Err)
	}
}
