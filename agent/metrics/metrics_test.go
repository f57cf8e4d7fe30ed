package metrics

import (
	flags "flag"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeward/nodeward/agent/api"
)

var update = flags.Bool("update", false, "rewrite the golden file")

const golden = "testdata/metrics.txt"

// troubled is a status with something for every metric. Each "private" is a user's text.
func troubled() api.Status {
	now := time.Now()
	return api.Status{
		State: api.Degraded, Reason: "private", Time: now, Version: "1.2.3", Instance: "private", Node: "private", Generation: 7,
		Problems: []api.Problem{{Kind: "check", Message: "private"}, {Kind: "source"}, {Kind: "source"}},
		Sources: []api.Source{
			{URI: "imds://user-data", Read: now.Add(-time.Hour)},
			{URI: "s3://private/a", Polled: true, Read: now.Add(-90 * time.Second)},
			{URI: "S3://private/b", Polled: true, Read: now.Add(-time.Second)},
			{URI: "ssm:///private", Polled: true, Error: "private"},
		},
		Daemons:  []api.Daemon{{Name: "containerd", Healthy: true}, {Name: "kubelet", Error: "private"}},
		Checks:   []api.Check{{Name: "api-server"}, {Name: "disk-space", Error: "private"}},
		Drift:    []api.Drift{{Resource: "file:/private", Why: "contested"}},
		Pending:  []string{"private", "private"},
		Change:   &api.Change{Cause: "private"},
		Rejected: &api.Rejection{Error: "private"},
		Notices:  []api.Notice{{Kind: "SpotInterruption", Detail: "private"}},
		Timeline: []api.Milestone{{Name: "agent", Time: now.Add(-time.Hour)}, {Name: "kubelet", Time: now.Add(-time.Hour + 1500*time.Millisecond)}},

		CertificateExpiry: now.Add(24 * time.Hour),
		Counters: api.Counters{
			Reconciles: 40, Commits: 6, Rollbacks: 2, IMDSErrors: 3,
			Repairs:  map[string]uint64{"file": 4, "module": 1, "private": 1},
			Restarts: map[string]uint64{"kubelet config": 5, "containerd health": 1},
		},
	}
}

func request(status api.Status, method, path string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	Handler(func() api.Status { return status }).ServeHTTP(reply, httptest.NewRequest(method, path, nil))
	return reply
}

func find(pattern, text string) []string {
	return regexp.MustCompile(pattern).FindAllString(text, -1)
}

// scrape leaves out Go's and the process's own metrics.
func scrape(status api.Status) string {
	return strings.Join(find(`(?m)^(# \w+ )?nodeward_.*\n`, request(status, http.MethodGet, "/metrics").Body.String()), "")
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// TestGolden's file is linted by promtool in test/e2e.
func TestGolden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // The clock stands still.
		got := scrape(troubled())
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got != read(t, golden) || strings.Contains(got, "private") {
			t.Errorf("the metrics hold a user's text, or differ from %s, which -update rewrites:\n%s", golden, got)
		}
	})
}

func TestCountersExistBeforeTheyRise(t *testing.T) {
	const counters = `(?m)^nodeward_\w+_total\S*`
	if fresh, want := find(counters, scrape(api.Status{})), find(counters, scrape(troubled())); !slices.Equal(fresh, want) {
		t.Errorf("a new agent has %q, want %q", fresh, want)
	}
}

func TestProbes(t *testing.T) {
	now := time.Now()
	for _, c := range []struct {
		method, path string
		status       api.Status
		want         int
	}{
		{"GET", "/readyz", api.Status{State: api.Ready}, 200},
		{"GET", "/readyz", api.Status{State: api.Degraded}, 200},
		{"GET", "/readyz", api.Status{State: api.Waiting}, 503},
		{"GET", "/readyz", api.Status{State: api.Failed}, 503},
		{"GET", "/healthz", api.Status{State: api.Failed, Time: now}, 200},
		{"GET", "/healthz", api.Status{State: api.Ready, Time: now.Add(-time.Hour)}, 503},
		{"GET", "/status", api.Status{}, 404},
		{"POST", "/pause", api.Status{}, 404},
		{"POST", "/metrics", api.Status{}, 405},
	} {
		if got := request(c.status, c.method, c.path).Code; got != c.want {
			t.Errorf("%s %s when %q: %d, want %d", c.method, c.path, c.status.State, got, c.want)
		}
	}
}

func BenchmarkScrape(b *testing.B) {
	status := troubled()
	handler := Handler(func() api.Status { return status })
	for b.Loop() {
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/metrics", nil))
	}
}
