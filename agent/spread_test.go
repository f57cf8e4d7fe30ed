package agent

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/source"
)

// BenchmarkFleetRestarts shows when each of 5,000 agents would restart a daemon
// after one change to a source in S3: at its next poll, and then in its turn.
func BenchmarkFleetRestarts(b *testing.B) {
	const agents, uri = 5000, "s3://bucket/pool.yaml"
	var peak int
	var last time.Duration
	for b.Loop() {
		peak, last = 0, 0
		perWindow := map[time.Duration]int{}
		for i := range agents {
			at := -time.Hour // The agent has been polling for a while when the change comes.
			for at < 0 {
				at += source.NextPoll(uri)
			}
			at += Spread(fmt.Sprintf("i-%017x", i), config.Config{})
			perWindow[at/(10*time.Second)]++
			peak, last = max(peak, perWindow[at/(10*time.Second)]), max(last, at)
		}
	}
	b.ReportMetric(100*float64(peak)/agents, "%-in-busiest-10s")
	b.ReportMetric(last.Seconds(), "s-to-last")
}
