package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/kube"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
	"github.com/nodeward/nodeward/agent/state"
)

// retryElsewhere is the wait before a change is tried again whose rollback did not help.
const retryElsewhere = 10 * time.Minute

// begin journals a change, and makes it the target. At boot it replaces any
// change that has not ended.
func (a *Agent) begin(p *proposal) {
	s := &a.store.State
	takeover := a.store.Boot.Live && a.target == nil && s.Current == 0
	trial := &state.Trial{
		Generation: state.Generation{Number: s.NextNumber(), Time: a.now, Cause: p.cause, Inputs: p.inputs, Faults: p.faults},
		Digest:     p.digest,
		Live:       a.store.Boot.Live && a.target != nil && s.Current != 0,
	}
	if good, err := a.store.Target(s.Current); err == nil {
		trial.Keys = changedSettings(good.Config, p.target.Config)
	}
	a.store.SetTarget(trial.Number, p.target)
	s.Trial = trial
	if trial.Live {
		trial.Excused = slices.Sorted(maps.Keys(a.failures()))
		for _, id := range a.working() {
			if a.lingers(id) {
				trial.Excused = append(trial.Excused, string(id))
			}
		}
		if err := a.store.Save(); err != nil { // A boot is worth the risk of going without a way back. A change is not.
			s.Trial, a.unsaved, p.refusal = nil, true, fmt.Errorf("the change cannot be journalled: %w", err)
			return
		}
		a.Log.Info("applying a change", "generation", trial.Number, "cause", trial.Cause, "keys", trial.Keys)
	}
	a.gate = gate{}
	a.enact(p.target, p.plan)
	a.accept(p)
	if takeover {
		a.files.Pin()
	}
}

func (a *Agent) commit() {
	s := &a.store.State
	trial := s.Trial
	a.store.Record(trial.Generation)
	s.Current, s.Trial, a.unsaved = trial.Number, nil, true
	a.counters.Commits++
	a.Log.Info("committed", "generation", trial.Number, "restarted", trial.Restarted)
	if trial.Live {
		a.event(kube.Normal, "ConfigApplied", fmt.Sprintf("generation %d, from %s", trial.Number, trial.Cause))
	}
	if a.proposal != a.accepted {
		a.proposal = nil // It was measured against the generation before.
	}
	a.again()
}

// rollBack ends the change as failed, and goes back to the last good generation.
func (a *Agent) rollBack(cause error) {
	s := &a.store.State
	trial := s.Trial
	trial.Error = a.Secrets.Hide(cause.Error())
	a.store.Record(trial.Generation)
	if trial.Digest != "" {
		s.Rejected = &state.Rejection{Digest: trial.Digest, Cause: trial.Cause, Error: trial.Error, Time: a.now}
		if !trial.Live && !resource.IsBroken(cause) || errors.Is(cause, errUndecided) { // It may only have been slow.
			s.Rejected.Retry = a.now.Add(retryElsewhere)
		}
	}
	a.counters.Rollbacks++
	a.Log.Error("rolling back", "generation", trial.Number, "to", s.Current, "cause", trial.Cause, "error", cause)
	a.event(kube.Warning, "ConfigRolledBack", fmt.Sprintf("the change from %s was rolled back: %v", trial.Cause, cause))
	a.gate, a.proposal, a.accepted, a.unsaved = gate{}, nil, nil, true
	a.save()
	a.runLastGood()
	a.again()
}

// endRollback closes the journal. If going back did not help, the change was not to blame.
func (a *Agent) endRollback(failure error) {
	s := &a.store.State
	if failure != nil && s.Rejected != nil {
		s.Rejected.Retry = a.now.Add(retryElsewhere)
		a.Log.Warn("the rollback did not restore health, so the change will be tried again", "at", s.Rejected.Retry, "error", failure)
	}
	s.Trial, a.unsaved = nil, true
	a.again()
}

// changedSettings names the settings that differ, and shows no value.
func changedSettings(old, now config.Config) (names []string) {
	const most = 20
	tree := func(spec []byte, _ error) (tree format.Tree) {
		_ = json.Unmarshal(spec, &tree) // It has just been marshalled.
		return tree
	}
	for _, key := range slices.Concat(
		format.Changed(tree(json.Marshal(old.Node)), tree(json.Marshal(now.Node))),
		format.Changed(tree(json.Marshal(old.Agent)), tree(json.Marshal(now.Agent))),
	) {
		names = append(names, key.String())
	}
	if len(names) > most {
		return append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return names
}
