package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// TestReconcile times a reconcile that was asked for, which also reads every source again, on a
// node that has nothing to change.
func TestReconcile(t *testing.T) {
	const (
		request = `curl -fsS -o /dev/null -w '%{time_total}' --unix-socket /run/nodeward/agent.sock -d '{}' http://nodeward/reconcile`
		written = "find /etc /var/lib/nodeward /run/nodeward /var/lib/kubelet/kubeconfig -cnewer /run/marker"
	)
	for _, files := range []int{10, 1000} {
		t.Run(fmt.Sprint(files, "files"), func(t *testing.T) {
			node := joinWithFiles(t, files)
			node.WaitState(t, "ready", `"registered"`) // The last that a boot notes.
			node.Run(t, "nodeward reconcile; sleep 1; touch /run/marker")
			var socket, command sample
			for range 51 {
				socket = append(socket, time.Duration(number(t, node, request)*float64(time.Second)))
				command = append(command, timed(t, node, "nodeward reconcile"))
			}
			measure := fmt.Sprintf("Reconcile with nothing to do, %d files, ", files)
			report(t, measure+"at the socket", socket.String())
			report(t, measure+"as a command", command.String())
			paths := strings.Fields(node.Run(t, written))
			report(t, measure+"paths written", fmt.Sprint(len(paths), " ", strings.Join(paths, " ")))
		})
	}
}
