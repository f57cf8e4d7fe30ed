package parity

import (
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/nodeward/nodeward/agent/facts/instancetype"
	"github.com/nodeward/nodeward/test/bed"
)

// TestMaxPods compares the limits of every type in the table that nodeadm's binary
// embeds, and what the agents make of them: for a few types, or in a soak for one
// of each set of limits.
func TestMaxPods(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	binary, err := os.ReadFile(os.Getenv("NODEADM"))
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile(`\{"instanceType":"([^"]+)","defaultMaxENIs":(\d+),"ipv4AddressesPerInterface":(\d+)\}`).FindAllSubmatch(binary, -1)
	shared, run := 0, map[instancetype.Limits]bool{}
	for _, row := range rows {
		name := string(row[1])
		ours, known := instancetype.Lookup(name)
		if !known {
			continue
		}
		shared++
		if strconv.Itoa(ours.ENIs) != string(row[2]) || strconv.Itoa(ours.IPv4PerENI) != string(row[3]) {
			t.Errorf("nodeward has %+v, and nodeadm %s", ours, row[0])
		}
		if !run[ours] && (len(run) < 4 || bed.Soaking()) {
			l := ordinary(s.Cluster.NodeConfig())
			l.instanceType, l.gibibytes, run[ours] = name, 64, true
			if !s.compare(t, l) {
				t.Errorf("nodeadm does not boot a %s", name)
			}
		}
	}
	if t.Logf("both know %d of nodeadm's %d types", shared, len(rows)); shared < 1000 {
		t.Error("that is too few")
	}
}
