package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/apply"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
)

// Diff implements api.Agent. It is the one path, stopped before anything is applied.
func (a *Agent) Diff(ctx context.Context, r api.Diff) (api.Differences, error) {
	d := api.Differences{Changes: []api.Difference{}, Restarts: []string{}, Pending: []string{}, Overlays: []api.Difference{}}
	var resources []resource.Resource
	if _, err := a.ask(ctx, func() error {
		p, err := a.proposeForDiff(r.Candidate)
		if err != nil {
			return err
		}
		files, restarts := a.files.Preview(p.plan.Files)
		for _, file := range files {
			d.Changes = append(d.Changes, api.Difference{Resource: string(file.ID), Summary: file.Summary, Diff: a.Secrets.Hide(file.Diff)})
		}
		for _, overlay := range a.files.Overlays() {
			d.Overlays = append(d.Overlays, api.Difference{Resource: string(apply.FileID(overlay.Path)), Summary: overlay.By, Diff: a.Secrets.Hide(overlay.Diff)})
		}
		d.Restarts, d.Pending = append(d.Restarts, restarts...), append(d.Pending, a.pending(p)...)
		resources = slices.Concat(p.plan.Resources, a.labelsOf(p.target.Config, p.plan))
		return nil
	}, nil); err != nil {
		return api.Differences{}, err
	}
	for _, res := range resources {
		if change, err := res.Check(ctx, a.Machine); err != nil {
			d.Changes = append(d.Changes, api.Difference{Resource: string(res.ID()), Summary: a.Secrets.Hide(err.Error())})
		} else if change != nil {
			d.Changes = append(d.Changes, api.Difference{Resource: string(res.ID()), Summary: a.Secrets.Hide(change.Summary), Diff: a.Secrets.Hide(change.Diff)})
		}
	}
	return d, nil
}

// proposeForDiff returns what the node would run with these further layers. With
// none, that is the change that is waiting, or else what is in effect.
func (a *Agent) proposeForDiff(extra []config.Layer) (*proposal, error) {
	switch p := a.proposal; {
	case len(extra) == 0 && p != nil && p.refusal == nil && !a.isRejected(p):
		return p, nil
	case len(extra) == 0 && a.target != nil:
		return &proposal{target: *a.target, plan: a.plan}, nil
	case len(extra) == 0 || a.candidate == nil:
		return nil, errors.New("there is no config to compare with: the node is " + summary(a.status.Load()))
	}
	c := &candidate{layers: slices.Clone(a.candidate.layers), profile: a.candidate.profile}
	for _, layer := range extra {
		if i := slices.IndexFunc(c.layers, func(l config.Layer) bool { return l.Name == layer.Name }); i >= 0 {
			c.layers[i] = layer
		} else {
			c.layers = append(c.layers, layer)
		}
	}
	c.Result = a.loadLayers(c.layers, c.profile)
	lookups := a.looked
	lookups.Secrets = map[string]string{}
	maps.Copy(lookups.Secrets, facts.SampleLookups(c.Config).Secrets) // A file with a secret shows no content.
	maps.Copy(lookups.Secrets, a.looked.Secrets)
	p := a.propose(c, lookups)
	if p.refusal != nil {
		return nil, fmt.Errorf("the config would be refused: %w", p.refusal)
	}
	return p, nil
}
