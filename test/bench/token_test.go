package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
)

// peakKiB runs a plugin, checks that it printed a token, and prints the most memory that it held.
const peakKiB = `import resource, subprocess, sys
assert b"k8s-aws-v1." in subprocess.check_output(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)`

// TestToken runs each agent's credential plugin as kubelet does. nodeadm's is the AWS CLI.
func TestToken(t *testing.T) {
	options := nodeward.install(t)
	flags := " --cluster-name " + bed.Shared(t).Name + " --region us-west-2"
	plugins := map[string]string{nodeward.name: "nodeward token" + flags, nodeadm.name: "aws eks get-token" + flags}
	if bed.HaveNodeadm() {
		options = append(options, bed.Nodeadm(t))
	}
	node := bed.Container(t, options...)
	settle(t, node)

	peaks := map[string]string{}
	compare(t, 21, []string{"One cluster token"}, func(t *testing.T, a agent) []time.Duration {
		if peaks[a.name] == "" { // This run also warms the caches.
			peaks[a.name] = mib(number(t, node, "python3 -Sc "+bed.Quote(peakKiB)+" "+plugins[a.name]))
		}
		return []time.Duration{timed(t, node, plugins[a.name])}
	})
	report(t, "One cluster token, peak memory", peaks[nodeward.name], peaks[nodeadm.name])
}

func mib(kib float64) string { return fmt.Sprintf("%.1f MiB", kib/1024) }
