package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/state"
)

// Status implements api.Agent. It answers with the last step's, and never waits for the loop.
func (a *Agent) Status(context.Context) (api.Status, error) { return *a.status.Load(), nil }

// describe returns a status that shares nothing with the loop's state.
func (a *Agent) describe() *api.Status {
	s := &api.Status{Time: a.now, Version: a.Version, Instance: a.facts.Instance.ID, Node: a.plan.NodeName, Counters: a.counters}
	s.Counters.Repairs, s.Counters.Restarts = maps.Clone(a.counters.Repairs), maps.Clone(a.counters.Restarts)
	s.Counters.IMDSErrors = a.Cloud.IMDSErrors()
	s.State, s.Reason = a.verdict()
	s.Reason = a.Secrets.Hide(s.Reason)
	if a.identified.IsZero() {
		return s
	}
	s.Problems = a.problems()
	if s.State == api.Ready && len(s.Problems) > 0 {
		s.State, s.Reason = api.Degraded, s.Problems[0].Message
	}
	s.Generation, s.CertificateExpiry = a.store.State.Current, a.certificateExpiry
	s.Sources, s.Daemons, s.Change, s.Rejected, s.Pending = a.describeSources(), a.describeDaemons(), a.change(), a.rejection(), a.pending(a.proposal)
	if a.paused() {
		s.PausedUntil = a.store.Boot.PausedUntil
	}
	for _, name := range slices.Sorted(maps.Keys(a.checks)) {
		if check := a.checks[name]; !check.succeeded.IsZero() || a.failedFor(check, localGrace) {
			s.Checks = append(s.Checks, api.Check{Name: shortName(name), Error: a.text(check.err)})
		}
	}
	for _, finding := range a.findings() {
		if finding.Why != "" {
			s.Drift = append(s.Drift, api.Drift{Resource: string(finding.ID), What: finding.What, Why: finding.Why})
		}
	}
	for _, overlay := range a.files.Overlays() {
		s.Overlays = append(s.Overlays, api.Overlay{Path: overlay.Path, By: overlay.By, Keys: overlay.Keys})
	}
	for _, n := range a.notices {
		s.Notices = append(s.Notices, api.Notice{Kind: string(n.Kind), Time: n.Time, Detail: n.Detail, Action: string(n.Action(a.target.Config.Agent.Lifecycle))})
	}
	for _, m := range a.store.Boot.Timeline {
		s.Timeline = append(s.Timeline, api.Milestone(m))
	}
	return s
}

func (a *Agent) text(err error) string {
	if err == nil {
		return ""
	}
	return a.Secrets.Hide(err.Error())
}

func (a *Agent) describeSources() (sources []api.Source) {
	for _, layer := range a.base() {
		if layer.Data != nil {
			sources = append(sources, api.Source{URI: layer.Name})
		}
	}
	for _, uri := range a.sourceURIs() {
		if f := a.feeds[uri]; f != nil {
			sources = append(sources, api.Source{URI: uri, Read: f.succeeded, Polled: source.Shared(uri), Error: a.text(f.err)})
		}
	}
	if a.tagPoller != nil {
		sources = append(sources, api.Source{URI: "tags", Read: a.tagTask.succeeded, Polled: true, Error: a.text(a.tagTask.err)})
	}
	return sources
}

func (a *Agent) describeDaemons() (list []api.Daemon) {
	versions := map[string]config.Version{resource.Containerd: a.facts.Host.Containerd, resource.Kubelet: a.facts.Host.Kubelet}
	for _, name := range daemons {
		u := a.unit(name)
		d := api.Daemon{Name: shortName(name), Version: versions[name].String(), State: u.Active, Since: u.Started}
		if a.target != nil {
			state, reason := a.daemonVerdict(name)
			d.Healthy = state == api.Ready
			if state == api.Failed {
				d.Error = a.Secrets.Hide(reason)
			}
		}
		list = append(list, d)
	}
	return list
}

// generation describes the config that is in effect, or on trial.
func (a *Agent) generation() state.Generation {
	s := &a.store.State
	if s.Trial != nil && s.Trial.Error == "" {
		return s.Trial.Generation
	}
	return s.Generation(s.Current)
}

func (a *Agent) change() *api.Change {
	switch trial := a.store.State.Trial; {
	case trial == nil && a.delayed != nil:
		return &api.Change{Cause: a.delayed.Cause, Stage: a.Secrets.Hide(a.delayed.Stage), At: a.delayed.At}
	case trial == nil || !trial.Live:
		return nil
	case trial.Error != "":
		return &api.Change{Cause: trial.Cause, Stage: "rolling back"}
	case a.gate.applied.IsZero():
		return &api.Change{Cause: trial.Cause, Stage: "applying"}
	default:
		return &api.Change{Cause: trial.Cause, Stage: "verifying"}
	}
}

func (a *Agent) rejection() *api.Rejection {
	if p := a.proposal; p != nil && p.refusal != nil && !a.scriptsMayConfigure() {
		return &api.Rejection{Cause: p.cause, Error: a.text(p.refusal)}
	}
	if r := a.store.State.Rejected; r != nil {
		return &api.Rejection{Cause: r.Cause, Error: r.Error, RolledBack: true, Retry: r.Retry}
	}
	return nil
}

func (a *Agent) pending(p *proposal) []string {
	if p == nil {
		return a.files.Pinned()
	}
	pending := slices.Concat(p.pending, a.files.Pinned())
	if registered := a.store.State.Taints; registered != nil && p.refusal == nil && *registered != taints(p.target.Config) {
		pending = append(pending, "taints, which apply only when the Node is registered anew")
	}
	return pending
}

// taints returns, as text to compare, the taints that cfg registers a Node with.
func taints(cfg config.Config) string {
	k := cfg.Node.Kubelet
	return fmt.Sprint(slices.Sorted(slices.Values(cfg.Agent.Node.Taints)), kubelet.Declared(k, "registerWithTaints", "--register-with-taints"))
}
