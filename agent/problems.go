package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/source"
)

// problems lists what is wrong with the node, the most telling first.
func (a *Agent) problems() (problems []api.Problem) {
	add := func(kind, message string) {
		problems = append(problems, api.Problem{Kind: kind, Message: a.Secrets.Hide(message)})
	}
	if r := a.rejection(); r != nil && r.RolledBack {
		add("rejected", fmt.Sprintf("the change from %s was rolled back: %s", r.Cause, r.Error))
	} else if r != nil {
		add("rejected", "the config is refused: "+r.Error)
	}
	for _, finding := range a.findings() {
		patient := finding.ID.Kind() != "file" && !errors.Is(finding.Err, resource.ErrSkipped) && a.cameUp
		grace := graceFor(finding.ID == resource.NodeLabelsID)
		if finding.Contested() || finding.Err != nil && (!patient || a.reached(a.runner.Outcome(finding.ID).Since.Add(grace))) {
			add("resource", finding.String())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.checks)) {
		if a.failedFor(a.checks[name], graceFor(name == apiCheck)) {
			add("check", name+": "+a.checks[name].err.Error())
		}
	}
	for _, uri := range a.sourceURIs() {
		if f := a.feeds[uri]; f != nil && a.failedFor(&f.task, sourcePatience(uri, f)) {
			add("source", f.err.Error())
		}
	}
	if a.delayed != nil && a.failedFor(&a.lookups, remoteGrace) {
		add("source", a.delayed.Stage)
	}
	for _, fault := range a.generation().Faults {
		add("config", fault.Error())
	}
	if a.target != nil {
		_, warnings := source.Labels(a.tags, a.target.Config)
		for _, warning := range slices.Concat(a.plan.Warnings, warnings) {
			add("config", warning)
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(a.troubles)) {
		if err := a.troubles[subject]; err != nil && subject != "systemd" {
			add("agent", err.Error())
		}
	}
	if a.failedFor(&a.reloads, localGrace) {
		add("agent", a.reloads.err.Error())
	}
	return problems
}

func graceFor(needsAPIServer bool) time.Duration {
	if needsAPIServer {
		return remoteGrace
	}
	return localGrace
}

// sourcePatience is greater for a shared source whose last copy is a fresh one.
func sourcePatience(uri string, f *feed) time.Duration {
	if source.Shared(uri) && !f.succeeded.IsZero() {
		return sourceGrace
	}
	return localGrace
}
