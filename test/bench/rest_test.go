package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
)

// TestAtRest measures what the agent costs a node on which nothing happens.
func TestAtRest(t *testing.T) {
	const warmUp, window = 30 * time.Second, 2 * time.Minute
	node := bed.Join(t)
	node.RunPod(t)
	node.WaitState(t, "ready")
	undisturbed := node.Undisturbed(t, "nodeward")
	proc := fmt.Sprint("/proc/", node.PID(t, "nodeward"))
	cpuNanoseconds := func() float64 {
		return number(t, node, "cat "+proc+`/task/*/schedstat | awk '{sum += $1} END {printf "%.0f", sum}'`)
	}
	memory := func(field string) string {
		return mib(number(t, node, "awk '/^"+field+":/ {print $2}' "+proc+"/status"))
	}

	time.Sleep(warmUp)
	start, cpu, requests := time.Now(), cpuNanoseconds(), node.Cluster.Cloud.Count("imds:")
	time.Sleep(window)
	cpu, requests = cpuNanoseconds()-cpu, node.Cluster.Cloud.Count("imds:")-requests
	elapsed := time.Since(start)

	undisturbed(t)
	report(t, "At rest, private memory", memory("RssAnon"))
	report(t, "At rest, resident memory", memory("VmRSS"))
	report(t, "At rest, share of a core", fmt.Sprintf("%.3f%%", 100*cpu/float64(elapsed)))
	report(t, "At rest, IMDS requests a second", fmt.Sprintf("%.2f", float64(requests)/elapsed.Seconds()))
}

func TestBinarySize(t *testing.T) {
	megabytes := func(bytes float64) string { return fmt.Sprintf("%.1f MB", bytes/1e6) }
	cells := []string{megabytes(number(t, bed.Container(t, nodeward.install(t)...), "stat -c %s /usr/bin/nodeward"))}
	if info, err := os.Stat(os.Getenv("NODEADM")); err == nil {
		cells = append(cells, megabytes(float64(info.Size())))
	}
	report(t, "The node's binary", cells...)
}
