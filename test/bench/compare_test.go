package bench

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
)

// An agent is a contender: how it gets into an image, and the unit that makes the node join.
type agent struct {
	name, unit string
	install    func(*testing.T) []bed.Option
}

var nodeward = agent{"nodeward", "nodeward.service", func(*testing.T) []bed.Option {
	return []bed.Option{bed.Installed(), bed.Bake("systemctl disable nodeward")}
}}

// nodeadm gets its quickest form: one process, where the AMI runs two in a row.
var nodeadm = agent{"nodeadm", "nodeadm.service", func(t *testing.T) []bed.Option {
	return []bed.Option{bed.Nodeadm(t), bed.File("/etc/systemd/system/nodeadm.service",
		"[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/usr/bin/nodeadm init\n")}
}}

// compare calls run for each agent in turn, round after round, so that both see the same machine.
// Each call is a subtest, and returns a time for each of the measures, which are then reported.
// NODEWARD_BENCH_RUNS overrides the number of rounds.
func compare(t *testing.T, rounds int, measures []string, run func(*testing.T, agent) []time.Duration) {
	t.Helper()
	if given, err := strconv.Atoi(os.Getenv("NODEWARD_BENCH_RUNS")); err == nil {
		rounds = given
	}
	agents := []agent{nodeward}
	if bed.HaveNodeadm() {
		agents = append(agents, nodeadm)
	}
	times := make([][2]sample, len(measures))
	for range rounds {
		for a, agent := range agents {
			if !t.Run(agent.name, func(t *testing.T) {
				for m, took := range run(t, agent) {
					times[m][a] = append(times[m][a], took)
				}
			}) {
				t.FailNow()
			}
		}
	}
	for m, measure := range measures {
		ours, theirs := times[m][0], times[m][1]
		var ratio string
		if len(ours) > 0 && len(theirs) > 0 {
			ratio = fmt.Sprintf("%.1fx", theirs.quantile(0.5).Seconds()/ours.quantile(0.5).Seconds())
		}
		report(t, measure, ours.String(), theirs.String(), ratio)
	}
}

// A sample is the times of several runs of one thing.
type sample []time.Duration

// quantile is the least time that the given share of runs did not exceed.
func (s sample) quantile(share float64) time.Duration {
	return slices.Sorted(slices.Values(s))[int(math.Ceil(share*float64(len(s))))-1]
}

func (s sample) String() string {
	if len(s) == 0 {
		return ""
	}
	return fmt.Sprintf("%s ms (%s to %s, %d)", ms(s.quantile(0.5)), ms(slices.Min(s)), ms(slices.Max(s)), len(s))
}

func ms(d time.Duration) string {
	if d < 100*time.Millisecond {
		return fmt.Sprintf("%.1f", d.Seconds()*1000)
	}
	return strconv.FormatInt(d.Milliseconds(), 10)
}

// number runs a script that prints one number.
func number(t *testing.T, node *bed.Node, script string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(node.Run(t, script), 64)
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return value
}

// timed runs a command in the node and returns how long it took by the node's clock.
func timed(t *testing.T, node *bed.Node, command string) time.Duration {
	t.Helper()
	script := `start=${EPOCHREALTIME/.}; out=$(exec 2>&1; ` + command + `) || { echo "$out"; exit 1; }; echo $((${EPOCHREALTIME/.} - start))`
	return time.Duration(number(t, node, script)) * time.Microsecond
}

// settle waits until the node has booted and has nothing left to do.
func settle(t *testing.T, node *bed.Node) {
	t.Helper()
	node.Run(t, "systemctl is-system-running --wait || true")
	time.Sleep(300 * time.Millisecond)
}
