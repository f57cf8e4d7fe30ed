package source

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"golang.org/x/time/rate"
)

// BenchmarkFleetTagCalls runs 5,000 pollers for an hour each, on clocks of their
// own, and plays their calls against EC2's documented bucket for a Describe
// call: 100 requests, refilled at 20 a second.
func BenchmarkFleetTagCalls(b *testing.B) {
	const agents, span = 5000, time.Hour
	run := func(b *testing.B, remembered tags, ramp time.Duration) {
		var calls []time.Time
		for b.Loop() {
			calls = nil
			start := time.Unix(0, 0)
			for i := range agents {
				now := start.Add(ramp / agents * time.Duration(i))
				poller := NewTags(&account{tags: tags{"Team": "ml"}, api: func() error { calls = append(calls, now); return nil }}, remembered)
				poller.random, poller.now = rand.New(rand.NewPCG(1, uint64(i))).Float64, func() time.Time { return now }
				for now.Sub(start) < span {
					_, next, _ := poller.Poll(b.Context(), mapsTeam)
					now = now.Add(next)
				}
			}
		}
		slices.SortFunc(calls, time.Time.Compare)
		bucket, perSecond, peak := rate.NewLimiter(20, 100), map[int64]int{}, 0
		for i, at := range calls {
			if !bucket.AllowN(at, 1) {
				b.Fatalf("call %d of %d, in second %d, would be throttled", i, len(calls), at.Unix())
			}
			perSecond[at.Unix()]++
			peak = max(peak, perSecond[at.Unix()])
		}
		b.ReportMetric(float64(len(calls))/span.Seconds(), "calls/s")
		b.ReportMetric(float64(peak), "peak-calls/s")
	}
	b.Run("restarted in one instant", func(b *testing.B) { run(b, tags{"Team": "ml"}, 0) })
	b.Run("launched in ten minutes", func(b *testing.B) { run(b, nil, 10*time.Minute) })
}
