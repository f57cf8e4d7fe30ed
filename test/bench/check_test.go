package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
)

// TestConfigCheck times config check as a process, on growing input.
func TestConfigCheck(t *testing.T) {
	// A node each: beside nodeward, the name nodeadm is nodeward's too.
	nodes := map[string]*bed.Node{nodeward.name: withInputs(t, nodeward)}
	if bed.HaveNodeadm() {
		nodes[nodeadm.name] = withInputs(t, nodeadm)
	}
	sources := []string{"16k.mime", "160k.mime", "50", "500"}
	measures := []string{"config check, 16 KB", "config check, 160 KB", "config check, 50 drop-ins", "config check, 500 drop-ins"}
	compare(t, 21, measures, func(t *testing.T, a agent) (times []time.Duration) {
		for _, source := range sources {
			times = append(times, timed(t, nodes[a.name], a.name+" config check -c file:///run/"+source))
		}
		return times
	})
}

func withInputs(t *testing.T, a agent) *bed.Node {
	node := bed.Container(t, a.install(t)...)
	node.WriteFile(t, "/run/16k.mime", bulkyUserData(node, 16<<10))
	node.WriteFile(t, "/run/160k.mime", bulkyUserData(node, 160<<10))
	for _, count := range []int{50, 500} {
		folder := fmt.Sprint("/run/", count)
		node.WriteFile(t, folder+"/0.yaml", node.Cluster.NodeConfig())
		node.Run(t, fmt.Sprintf("for i in $(seq 2 %d); do sed s/77/$i/g >%s/$i.yaml <<<%s; done", count, folder, bed.Quote(setting(77))))
	}
	settle(t, node)
	return node
}

// bulkyUserData is all config, in parts that each need merging: no script pads it.
func bulkyUserData(node *bed.Node, size int) string {
	const part = "--B\nContent-Type: application/node.eks.aws\n\n"
	var text strings.Builder
	text.WriteString("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n" + part + node.Cluster.NodeConfig())
	text.WriteString(part + bed.NodeConfigDocument(`kubelet: {maxPodsExpression: "(default_enis - 1) * (ips_per_eni - 1) + 2"}`))
	for i := 0; text.Len() < size; i++ {
		text.WriteString(part + setting(i))
	}
	return text.String() + "--B--\n"
}

func setting(i int) string {
	return bed.NodeConfigDocument(fmt.Sprintf(`kubelet:
  config: {maxPods: %[1]d, kubeReserved: {cpu: %[1]dm}}
  flags: [--node-labels=example.com/l%[1]d=a]
containerd:
  config: |
    [plugins."io.containerd.cri.v1.runtime".containerd.runtimes.r%[1]d]
    runtime_type = "io.containerd.runc.v2"
instance:
  environment: {default: {V%[1]d: a}}`, i))
}
