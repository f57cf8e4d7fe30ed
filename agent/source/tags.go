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
	now     func() time.Time

	// known is nil until there has been a reply to believe.
	known map[string]string
	// doubted says that the last reply may have been a dropped one.
	doubted bool

	// apiDue is the earliest time for the next API call, however often Poll is
	// called. It is zero until the API is needed.
	apiDue time.Time
	// apiTags and apiErr are the last believed reply, whole, and the last error.
	apiTags map[string]string
	apiErr  error
	// patience is the wait after a call that left the tags unknown.
	patience time.Duration
}

// NewTags returns a poller that starts from the tags that an earlier run of the
// agent knew, if any.
func NewTags(service TagService, remembered map[string]string) *Tags {
	return &Tags{service: service, random: rand.Float64, now: time.Now, known: remembered, patience: tagInterval}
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
		t.apiDue, t.apiTags, t.apiErr = time.Time{}, nil, nil
		if !t.believe(tags, listed) {
			return t.known, tagRequestCost, nil
		}
		return t.known, max(tagInterval, time.Duration(1+len(tags))*tagRequestCost), nil
	}

	if t.apiDue.IsZero() {
		// Only a node that knows nothing asks at once. The others got here by a
		// restart or a change of config, which a whole fleet goes through together.
		t.apiDue, t.doubted = t.now(), false
		if t.known != nil {
			t.apiDue = t.apiDue.Add(tagInterval + time.Duration(t.random()*float64(apiInterval)))
		}
	}
	if !t.now().Before(t.apiDue) {
		t.askAPI(ctx)
	}
	if t.apiTags != nil {
		t.known = maps.Clone(t.apiTags)
		maps.DeleteFunc(t.known, func(key, _ string) bool { return !wanted(key, cfg) })
	}
	return t.known, min(tagInterval, t.apiDue.Sub(t.now())), t.apiErr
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

func (t *Tags) askAPI(ctx context.Context) {
	tags, err := t.service.Tags(ctx)
	empty := err == nil && len(tags) == 0
	if err == nil && (!empty || t.doubted) {
		t.apiTags = tags
	}
	t.doubted, t.apiErr = empty, err
	wait := apiInterval
	if t.known == nil && t.apiTags == nil {
		wait, t.patience = t.patience, min(4*t.patience, apiInterval)
	}
	t.apiDue = t.now().Add(time.Duration((0.5 + t.random()) * float64(wait)))
}

// believe takes IMDS's reply for the truth, unless it would lose something through
// being empty: that takes two such replies in a row.
func (t *Tags) believe(tags map[string]string, listed bool) bool {
	loses := !listed && (t.known == nil || len(t.known) > 0)
	for key, value := range tags {
		loses = loses || value == "" && (t.known == nil || t.known[key] != "")
	}
	t.doubted = loses && !t.doubted
	if !t.doubted {
		t.known = tags
	}
	return !t.doubted
}
