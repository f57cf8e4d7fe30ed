package source

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
)

const (
	tagInterval = 10 * time.Second
	// tagRequestCost is the time that each of a poll's requests uses up. With the
	// notices' share, it holds the agent to one IMDS request a second.
	tagRequestCost = 2100 * time.Millisecond
	// apiInterval is the mean time between calls to the EC2 API. An account may
	// make 20 a second, of which 5,000 nodes then take 8.
	apiInterval = 10 * time.Minute
)

// TagService is where tags come from: a cloud.Client.
type TagService interface {
	Metadata(ctx context.Context, path string) (string, error)
	Tags(ctx context.Context) (map[string]string, error)
}

// Tags follows the instance's tags. It is for one goroutine at a time.
type Tags struct {
	service TagService
	random  func() float64

	// known is nil until there has been a reply to believe.
	known map[string]string
	// inIMDS says that known came from there.
	inIMDS bool
	// doubted says that the last reply may have been a dropped one.
	doubted bool
	// deferAPI keeps a fleet whose agents restart together from calling together.
	deferAPI bool
	// patience is the wait after a call that left the tags unknown.
	patience time.Duration
}

// NewTags returns a poller that starts from the tags that an earlier run of the
// agent knew, if any.
func NewTags(service TagService, remembered map[string]string) *Tags {
	return &Tags{service: service, random: rand.Float64, known: remembered, deferAPI: remembered != nil, patience: tagInterval}
}

// Poll returns the tags that cfg has a use for, and how long to wait before the
// next poll. Both hold even with an error, when the tags are the last known. They
// are nil while unknown, and must not be changed.
func (t *Tags) Poll(ctx context.Context, cfg config.Config) (tags map[string]string, next time.Duration, err error) {
	tags, listed, err := t.fromIMDS(ctx, cfg)
	switch {
	case err != nil:
		t.doubted = false
		return t.known, tagInterval, err
	case listed || cfg.Agent.Tags == nil:
		if !t.believe(tags, listed) {
			return t.known, tagRequestCost, nil
		}
		t.inIMDS = listed
		return t.known, max(tagInterval, time.Duration(1+len(tags))*tagRequestCost), nil
	case t.inIMDS:
		// Give IMDS a second chance before settling for the slow way.
		t.inIMDS = false
		return t.known, tagRequestCost, nil
	case t.deferAPI:
		t.deferAPI = false
		return t.known, max(tagInterval, time.Duration(t.random()*float64(apiInterval))), nil
	}

	err = t.fromAPI(ctx, cfg)
	next = apiInterval
	if t.known == nil {
		next, t.patience = t.patience, min(4*t.patience, apiInterval)
	}
	return t.known, time.Duration((0.5 + t.random()) * float64(next)), err
}

// fromIMDS also reports whether IMDS lists any tag at all, wanted or not.
func (t *Tags) fromIMDS(ctx context.Context, cfg config.Config) (tags map[string]string, listed bool, err error) {
	keys, err := t.service.Metadata(ctx, "tags/instance")
	if err != nil && !errors.Is(err, cloud.ErrNotFound) && !errors.Is(err, cloud.ErrEmpty) {
		return nil, false, err
	}
	tags = map[string]string{}
	for key := range strings.SplitSeq(keys, "\n") {
		if !wanted(key, cfg) {
			continue
		}
		if tags[key], err = t.service.Metadata(ctx, "tags/instance/"+key); err != nil && !errors.Is(err, cloud.ErrEmpty) {
			return nil, false, err
		}
	}
	return tags, keys != "", nil
}

func (t *Tags) fromAPI(ctx context.Context, cfg config.Config) error {
	tags, err := t.service.Tags(ctx)
	if err != nil {
		t.doubted = false
		return err
	}
	listed := len(tags) > 0
	maps.DeleteFunc(tags, func(key, _ string) bool { return !wanted(key, cfg) })
	if listed {
		t.doubted = true // The API sends values with their keys, so an empty one is real.
	}
	t.believe(tags, listed)
	return nil
}

// believe takes a reply for the truth, unless it would lose something through
// being empty: that takes two such replies in a row.
func (t *Tags) believe(tags map[string]string, listed bool) bool {
	loses := !listed && (t.known == nil || len(t.known) > 0)
	for key, value := range tags {
		loses = loses || value == "" && (t.known == nil || t.known[key] != "")
	}
	if t.doubted = loses && !t.doubted; !t.doubted {
		t.known = tags
	}
	return !t.doubted
}
