package source

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/test/fakecloud"
)

type tags = map[string]string

var mapsTeam = config.Config{Agent: config.AgentSpec{Tags: &config.Tags{Labels: tags{"Team": "example.com/team"}}}}

// account is a TagService with no network, for tests that run on a fake clock.
type account struct {
	tags    tags
	inIMDS  bool
	imdsErr error
	api     func() error
}

func (a *account) Metadata(_ context.Context, path string) (string, error) {
	switch key, isValue := strings.CutPrefix(path, "tags/instance/"); {
	case a.imdsErr != nil:
		return "", a.imdsErr
	case !a.inIMDS || len(a.tags) == 0:
		return "", cloud.ErrNotFound
	case isValue:
		return a.tags[key], nil
	}
	return strings.Join(slices.Collect(maps.Keys(a.tags)), "\n"), nil
}

func (a *account) Tags(context.Context) (tags, error) { return maps.Clone(a.tags), a.api() }

// follow polls as the agent does, and shows each result to see.
func follow(poller *Tags, cfg config.Config, span time.Duration, see func(tags)) {
	for end := time.Now().Add(span); time.Now().Before(end); {
		got, next, _ := poller.Poll(context.Background(), cfg)
		see(got)
		time.Sleep(next)
	}
}

func TestAnHourOfFailedPollsChangesNothing(t *testing.T) {
	down := errors.New("down")
	for name, spoil := range map[string]func(*account){
		"IMDS fails":                    func(a *account) { a.imdsErr = down },
		"IMDS has none, the API fails":  func(a *account) { a.inIMDS, a.api = false, func() error { return down } },
		"IMDS is empty, the API fails":  func(a *account) { a.imdsErr, a.api = cloud.ErrEmpty, func() error { return down } },
		"IMDS has none, the API serves": func(a *account) { a.inIMDS = false },
	} {
		for _, inIMDS := range []bool{true, false} {
			synctest.Test(t, func(t *testing.T) {
				want := tags{"Team": "ml"}
				a := &account{tags: want, inIMDS: inIMDS, api: func() error { return nil }}
				poller := NewTags(a, nil)
				unchanged := func(got tags) {
					if !maps.Equal(got, want) {
						t.Fatalf("%s: the tags became %v", name, got)
					}
				}
				follow(poller, mapsTeam, time.Minute, unchanged)
				spoil(a)
				follow(poller, mapsTeam, time.Hour, unchanged)
			})
		}
	}
}

func TestTheAPIIsAskedSlowlyWhateverTheCallerDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		a := &account{tags: tags{"Team": "ml", "Cost": "7"}, api: func() error { calls++; return nil }}
		poller := NewTags(a, nil)
		for range 100 {
			_, _, _ = poller.Poll(t.Context(), mapsTeam)
		}
		mapsCost := config.Config{Agent: config.AgentSpec{Tags: &config.Tags{Labels: tags{"Cost": "cost"}}}}
		if got, _, _ := poller.Poll(t.Context(), mapsCost); calls != 1 || !maps.Equal(got, tags{"Cost": "7"}) {
			t.Fatalf("after %d calls, a new mapping gives %v", calls, got)
		}

		a.tags = tags{}
		follow(poller, mapsCost, time.Hour, func(got tags) {
			if removed := len(got) == 0; removed != (calls > 2) {
				t.Fatalf("after %d empty replies the tags are %v", calls-1, got)
			}
		})
		before := calls
		follow(NewTags(a, nil), config.Config{}, time.Hour, func(tags) {})
		if calls != before {
			t.Fatal("the API was called with no tags section in config")
		}
	})
}

func TestTagsFromIMDSUnderFaults(t *testing.T) {
	fake, _ := fakecloud.Start(t)
	want := tags{"nodeward:label:pool": "blue"}
	fake.Update(func() { fake.Default.Tags = tags{"nodeward:label:pool": "blue", "nodeward:profile": "x", "Name": "n"} })
	poller := NewTags(cloud.New(t.TempDir()), nil)
	poll := func() tags {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		got, _, _ := poller.Poll(ctx, config.Config{})
		return got
	}
	settle := func(want tags) {
		t.Helper()
		if got, _, err := poller.Poll(t.Context(), config.Config{}); err != nil || !maps.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	}
	settle(want)
	for _, fault := range everyFault() {
		for _, fault.Op = range []string{"imds:", "imds:meta-data/tags/instance/"} {
			mend := fake.Inject(fault)
			if got := poll(); !maps.Equal(got, want) {
				t.Errorf("under %+v the tags became %v", fault, got)
			}
			mend()
			settle(want)
		}
	}
	if n := fake.Count("imds:meta-data/tags/instance/Name") + fake.Count("imds:meta-data/tags/instance/nodeward:profile"); n > 0 {
		t.Errorf("%d reads of tags that config has no use for", n)
	}

	fake.Update(func() { clear(fake.Default.Tags) })
	settle(want)
	settle(tags{})
}

func everyFault() []fakecloud.Fault {
	return []fakecloud.Fault{{Status: 401}, {Status: 404}, {Status: 429}, {Status: 500}, {Empty: true}, {Stall: true}, {Cut: true}}
}
