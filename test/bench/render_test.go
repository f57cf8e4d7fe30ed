package bench

import (
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// TestRender times render as a process, on growing input. nodeadm has nothing like it.
func TestRender(t *testing.T) {
	node := bed.Container(t, nodeward.install(t)...)
	settle(t, node)
	for _, input := range []struct{ size, userData string }{
		{"the cluster alone", node.Cluster.NodeConfig()}, {"16 KB", bulkyUserData(node, 16<<10)}, {"160 KB", bulkyUserData(node, 160<<10)},
	} {
		node.WriteFile(t, "/run/user-data", input.userData)
		var times sample
		for range 21 {
			node.Run(t, "rm -rf /run/out")
			times = append(times, timed(t, node, "nodeward render --config-source /run/user-data --instance-type m5.large --out /run/out"))
		}
		report(t, "render, "+input.size, times.String())
	}
}
