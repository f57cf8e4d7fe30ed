package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
)

const managedContent = "managed"

func managedPath(i int) string { return fmt.Sprintf("/etc/managed/%d/%d.conf", i%20, i) }

// joinWithFiles boots a node that manages so many files besides its own.
func joinWithFiles(t *testing.T, files int) *bed.Node {
	var spec strings.Builder
	spec.WriteString("host:\n  files:\n")
	for i := range files {
		fmt.Fprintf(&spec, "  - {path: %s, content: %s}\n", managedPath(i), managedContent)
	}
	node := bed.Join(t, bed.File("/etc/eks/nodeadm.d/files.yaml", bed.AgentConfigDocument(spec.String())))
	node.WaitState(t, "ready")
	settle(t, node)
	return node
}

// TestDrift times from an edit of a managed file until the file reads as it should again.
func TestDrift(t *testing.T) {
	const (
		edits     = 200
		contested = 5 // the edits of one file after which the agent backs off
	)
	for _, files := range []int{10, 1000} {
		var times sample
		for len(times) < edits {
			before := len(times)
			t.Run(fmt.Sprint(files, "files"), func(t *testing.T) {
				node := joinWithFiles(t, files)
				for i := range min(edits, files*contested) {
					times = append(times, repair(t, node, managedPath(i%files)))
					time.Sleep(50 * time.Millisecond)
				}
			})
			if t.Failed() || len(times) == before {
				break
			}
		}
		if len(times) > 0 {
			report(t, fmt.Sprintf("Drift repaired, %d files", files), times.String()+", p99 "+ms(times.quantile(0.99)))
		}
	}
}

func repair(t *testing.T, node *bed.Node, path string) time.Duration {
	path = node.HostPath(t, path)
	start := time.Now()
	if err := os.WriteFile(path, []byte("edited"), 0o644); err != nil {
		t.Fatal(err)
	}
	for ; time.Since(start) < node.Patience(); time.Sleep(200 * time.Microsecond) {
		if content, _ := os.ReadFile(path); string(content) == managedContent {
			return time.Since(start)
		}
	}
	t.Fatalf("%s was not repaired", path)
	return 0
}
