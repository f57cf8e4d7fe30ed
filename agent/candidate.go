package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/source"
)

const profileInput = "tag nodeward:profile"

// A candidate is what the sources ask for.
type candidate struct {
	config.Result
	layers  []config.Layer
	profile string
}

// load makes the candidate, if there is none. While it cannot, it says what it awaits.
func (a *Agent) load() {
	if a.candidate != nil {
		return
	}
	a.proposal = nil
	c, awaited, cause := a.loadSources()
	a.awaited, a.awaitedTask = awaited, cause
	if c == nil {
		return
	}
	a.candidate = c
	a.prepareForScripts()
	a.lookups.poke()
	maps.DeleteFunc(a.store.State.Sources, func(uri string, _ []config.Layer) bool { return a.feeds[uri] == nil })
	a.milestone("config", a.now)
}

// loadSources reads config in up to three rounds: to learn which further sources
// it names, which profiles it has, and what it all comes to.
func (a *Agent) loadSources() (_ *candidate, awaited string, cause *task) {
	c := &candidate{}
	round := func() bool {
		if c.layers, awaited = a.expand(slices.Concat(a.base(), standIns(a.named...), standIns(source.DropIns))); awaited != "" {
			if f := a.feeds[awaited]; f != nil {
				cause = &f.task
			}
			return false
		}
		c.Result = a.loadLayers(c.layers, c.profile)
		return true
	}
	local, awaited := a.expand(slices.Concat(a.base(), standIns(source.DropIns)))
	if awaited != "" {
		round()
		return nil, awaited, cause
	}
	c.layers, c.Result = local, a.loadLayers(local, "")
	a.named = c.Config.Agent.Sources
	if len(a.named) > 0 {
		a.useEnvironment(c.Config, false)
		if !round() {
			return nil, awaited, cause
		}
	}
	a.useEnvironment(c.Config, false)
	var known bool
	if c.profile, known = a.profile(c.Config); !known {
		return nil, "the instance's tags", &a.tagTask
	} else if c.profile != "" {
		round()
	}
	for _, uri := range c.Config.Agent.Sources {
		if !slices.Contains(a.named, uri) {
			c.Faults = append(c.Faults, config.Fault{Source: uri, Message: "is not read: only user data and drop-ins may name sources"})
		}
	}
	return c, "", nil
}

func (a *Agent) loadLayers(layers []config.Layer, profile string) config.Result {
	result := config.Load(layers, config.Options{Kubelet: a.facts.Host.Kubelet, Profile: profile})
	a.Secrets.Add(config.Sensitive(result.Config)...)
	return result
}

// useEnvironment gives the agent the proxy of cfg. A live node keeps that of the
// config in effect, or a bad one could cut it off from its own correction.
func (a *Agent) useEnvironment(cfg config.Config, inEffect bool) {
	if inEffect || !a.store.Boot.Live || a.target == nil {
		a.Cloud.SetEnvironment(cfg.AgentEnvironment())
	}
}

// inputs has a digest of each thing that the candidate was made from.
func (c *candidate) inputs(secrets map[string]string) map[string]string {
	inputs := map[string]string{}
	for _, layer := range c.layers {
		inputs[layer.Name] = resource.Digest(layer.Data)
	}
	if c.profile != "" {
		inputs[profileInput] = c.profile
	}
	for _, secret := range config.Secrets(c.Config) {
		if name := secret.File; secret.KMS == "" && secret.Ref() != "" {
			if secret.SSM != "" {
				name = "ssm://" + secret.SSM
			}
			inputs[name] = resource.Digest([]byte(secrets[secret.Ref()]))
		}
	}
	return inputs
}

// changedInputs lists the inputs that differ, and says whether all are shared by a fleet.
func changedInputs(old, now map[string]string) (names []string, shared bool) {
	all := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
	slices.Sort(all)
	names = slices.DeleteFunc(slices.Compact(all), func(name string) bool { return old[name] == now[name] })
	return names, len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !source.Shared(name) })
}

// awaiting says why there is no candidate.
func (a *Agent) awaiting() error {
	if a.awaitedTask != nil && a.awaitedTask.err != nil {
		return fmt.Errorf("waiting for %s: %w", a.awaited, a.awaitedTask.err)
	}
	return errors.New("waiting for " + a.awaited)
}
