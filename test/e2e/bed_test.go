package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// TestBedHasNoRouteOut reads the tables of the nodes' only gateway. It sends nothing.
func TestBedHasNoRouteOut(t *testing.T) {
	for route := range strings.Lines(bed.Host(t, "ip", "-4", "route") + "\n" + bed.Host(t, "ip", "-6", "route")) {
		if fields := strings.Fields(route); len(fields) > 0 && fields[0] != "10.0.0.0/16" && fields[0] != "fe80::/64" {
			t.Errorf("the bed has the route %s", route)
		}
	}
}

// TestBedNoticesDisturbance holds the checks that most other tests end with to their word.
func TestBedNoticesDisturbance(t *testing.T) {
	t.Parallel()
	n := bed.Join(t)
	pod, kubelet := n.RunPod(t), n.Undisturbed(t, "kubelet")
	n.Run(t, "systemctl restart kubelet")
	n.Run(t, "ctr -n k8s.io tasks kill -s KILL "+strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://"))

	for want, check := range map[string]func(bed.T){"kubelet was disturbed": kubelet, "has stopped": pod.Undisturbed} {
		bed.Eventually(t, n.Patience(), func() error {
			witness := &witness{T: t}
			if check(witness); !strings.Contains(witness.failure, want) {
				return fmt.Errorf("the check says %q, want %q", witness.failure, want)
			}
			return nil
		})
	}
}

// witness notes a failure in place of failing.
type witness struct {
	bed.T
	failure string
}

func (w *witness) Fatalf(format string, args ...any) { w.failure = fmt.Sprintf(format, args...) }
