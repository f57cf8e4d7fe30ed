package agent

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/state"
)

// A proposal is a candidate made fit for this machine as it runs now.
type proposal struct {
	target state.Target
	plan   resource.Plan
	// pending are the settings that were held back for the next boot.
	pending []string
	// refusal says why it must not be applied.
	refusal error
	faults  config.Faults

	// digest identifies what is asked for, held back or not.
	digest string
	inputs map[string]string
	// cause names the inputs that differ from the last good generation's.
	cause  string
	shared bool
}

// lookUp keeps the lookups those that the candidate calls for.
func (a *Agent) lookUp() {
	if len(a.candidate.Faults.Fatal()) > 0 {
		a.lookups.fresh, a.lookups.err = true, nil
		return
	}
	if a.lookups.running || a.lookups.rests || !a.reached(a.lookups.due) {
		return
	}
	cfg, _ := a.hold(a.candidate.Config)
	root, instance, have := a.Machine.Root, a.facts.Instance, a.looked
	// Secrets are read again when a run is due of itself, and on request.
	refresh := a.refreshSecrets || a.lookups.fresh && a.lookups.err == nil
	a.refreshSecrets = false
	a.run(&a.lookups, faraway, func(ctx context.Context) (func(), error) {
		if refresh {
			have, _ = facts.RefreshSecrets(ctx, a.Cloud, root, cfg, have) // One that cannot be read keeps its value.
		}
		got, err := facts.Look(ctx, a.Cloud, root, cfg, instance, have)
		a.Secrets.Add(slices.Collect(maps.Values(got.Secrets))...)
		return func() {
			if err == nil && len(got.Secrets) > 0 {
				a.lookups.after(source.NextPoll("ssm://"))
			}
			if !reflect.DeepEqual(got, a.looked) {
				a.looked, a.proposal = got, nil
			}
		}, err
	})
}

// hold keeps from a live node the settings that need an empty one.
func (a *Agent) hold(cfg config.Config) (_ config.Config, pending []string) {
	if a.store.Boot.Live && a.target != nil && !reflect.DeepEqual(a.target.Config, cfg) {
		return config.HoldForBoot(a.target.Config, cfg)
	}
	return cfg, nil
}

func (a *Agent) propose(c *candidate, lookups facts.Lookups) *proposal {
	good := a.store.State.Generation(a.store.State.Current)
	p := &proposal{faults: c.Faults, inputs: c.inputs(lookups.Secrets)}
	changed, shared := changedInputs(good.Inputs, p.inputs)
	p.cause, p.shared = strings.Join(changed, ", "), shared
	if len(changed) == 0 {
		p.cause = "the instance or its software"
	}
	p.digest = askedFor(c.Config, lookups)

	// Strict for people, forgiving at boot.
	strict := a.store.Boot.Live && a.store.Boot.ScriptsDone && good.Number != 0
	if len(c.Faults.Fatal()) > 0 {
		p.refusal = c.Faults.Err() // A misspelt key is often why another is missing.
	} else if strict {
		p.refusal = c.Faults.NewSince(good.Faults).Err()
	}
	if p.refusal != nil {
		return p
	}
	p.target.Lookups = lookups
	p.target.Config, p.pending = a.hold(c.Config)
	if p.plan, p.refusal = a.build(p.target); p.refusal == nil && strict && a.target != nil {
		for _, warning := range p.plan.Warnings {
			if !slices.Contains(a.plan.Warnings, warning) {
				p.refusal = errors.Join(p.refusal, errors.New(warning))
			}
		}
	}
	return p
}

func (a *Agent) build(target state.Target) (resource.Plan, error) {
	f := a.facts
	f.Lookups = target.Lookups
	return plan.Build(target.Config, f)
}

// askedFor identifies a config with its secrets, whatever else was looked up for it.
func askedFor(cfg config.Config, lookups facts.Lookups) string {
	return digest(state.Target{Config: cfg, Lookups: facts.Lookups{Secrets: lookups.Secrets}})
}

// digest identifies a target by what would be stored of it.
func digest(target state.Target) string {
	data, _ := json.Marshal(target) // Config and Lookups are made to survive that.
	return resource.Digest(data)
}
