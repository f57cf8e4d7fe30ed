package agent

import (
	"context"
	"reflect"
	"time"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/source"
)

// readTags keeps the tags current once they matter: for a profile, or for the Node's labels.
func (a *Agent) readTags() {
	switch {
	case a.cluster == nil && a.tagPoller == nil:
	case a.candidate != nil && len(a.candidate.Faults.Fatal()) == 0:
		a.followTags(a.candidate.Config)
	case a.target != nil && (a.candidate != nil || a.awaitedTask != &a.tagTask):
		a.followTags(a.target.Config)
	default:
		a.followTags(a.tagConfig)
	}
}

// followTags polls the tags that cfg has a use for.
func (a *Agent) followTags(cfg config.Config) {
	if a.tagPoller == nil {
		a.tagPoller = source.NewTags(a.Cloud, a.store.State.Tags)
	}
	if !reflect.DeepEqual(a.tagConfig.Agent.Tags, cfg.Agent.Tags) {
		a.tagTask.poke()
	}
	a.tagConfig = cfg
	poller := a.tagPoller
	a.run(&a.tagTask, faraway, func(ctx context.Context) (func(), error) {
		tags, next, err := poller.Poll(ctx, cfg)
		return func() {
			a.tagTask.after(next)
			if source.Profile(tags) != source.Profile(a.tags) {
				a.candidate = nil
			}
			a.tags = tags
			if tags != nil && !reflect.DeepEqual(tags, a.store.State.Tags) {
				a.store.State.Tags, a.unsaved = tags, true
			}
		}, err
	})
}

// profile returns the profile that the tags select among those of cfg, and whether
// that is known. A boot waits for it, but not for long: it would cost a restart
// later, where waiting may cost the node.
func (a *Agent) profile(cfg config.Config) (name string, known bool) {
	if cfg.Agent.Tags == nil || len(cfg.Agent.Tags.Profiles) == 0 {
		return "", true
	}
	a.followTags(cfg)
	const patience = 10 * time.Second
	return source.Profile(a.tags), a.tags != nil && a.tagTask.fresh || !a.tagTask.running && a.reached(a.identified.Add(patience))
}
