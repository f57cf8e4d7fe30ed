package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/test/bed"
)

// The fault campaign: docs/reliability.md describes it. Its tests change a node by writing
// numbered editions of one drop-in, and know what each edition must leave on the machine.
const (
	editionPath  = "/etc/eks/nodeadm.d/edition.yaml"
	editionLabel = "example.com/edition"
	editionDir   = "/etc/edition"
)

// edition differs from the one before in a label and three files: one changes, one comes and one goes.
func edition(number int) string {
	return bed.AgentConfigDocument(fmt.Sprintf(`
node: {labels: {%s: "%d"}}
host:
  files:
  - {path: %[3]s/always, content: "%[2]d"}
  - {path: %[3]s/turn-%[4]d, content: "%[2]d"}`, editionLabel, number, editionDir, number%2))
}

// A victim is a node that faults are done to.
type victim struct {
	*bed.Node
	pod     bed.Pod
	edition int
	// kubelet is the spec of a NodeConfig that goes with each edition, if any does.
	kubelet string
}

// newVictim boots a container with edition 1 and a pod that has data.
func newVictim(t *testing.T, options ...bed.Option) *victim {
	t.Helper()
	v := bootVictim(t, bed.Container, options...)
	v.wantConverged(t)
	v.runPod(t)
	return v
}

func bootVictim(t *testing.T, boot func(bed.T, ...bed.Option) *bed.Node, options ...bed.Option) *victim {
	t.Helper()
	return &victim{edition: 1, Node: boot(t, append([]bed.Option{bed.Installed(), bed.File(editionPath, edition(1))}, options...)...)}
}

func (v *victim) runPod(t *testing.T) {
	t.Helper()
	v.pod = v.RunPod(t)
	v.pod.Exec(t, "echo precious >/data/file; sync /data/file /data")
}

// change writes the next edition.
func (v *victim) change(t *testing.T) {
	t.Helper()
	v.edition++
	text := edition(v.edition)
	if v.kubelet != "" {
		text += "---\n" + bed.NodeConfigDocument(v.kubelet)
	}
	v.WriteFile(t, editionPath, text)
}

// hurry spares the short form the agent's back-off. The full form lets it find out by itself.
func (v *victim) hurry(t *testing.T) {
	t.Helper()
	if !bed.Soaking() {
		v.Try(t, "nodeward reconcile")
	}
}

// status is failed for an agent that does not answer.
func (v *victim) status(t *testing.T) (status api.Status) {
	t.Helper()
	out, _ := v.Try(t, "nodeward status --json 2>/dev/null")
	if err := json.Unmarshal([]byte(out), &status); err != nil {
		return api.Status{State: api.Failed, Reason: err.Error()}
	}
	return status
}

// converged says how the node differs from one that has ended the change to its edition.
func (v *victim) converged(t *testing.T) error {
	t.Helper()
	// grep lists hidden files too, so a temporary one that was left behind shows.
	want := fmt.Sprintf("%s/always:%d\n%[1]s/turn-%[3]d:%[2]d", editionDir, v.edition, v.edition%2)
	if got, _ := v.Try(t, "grep -rc '' "+editionDir+" | grep :0$ || grep -r '' "+editionDir+" | sort"); got != want {
		return fmt.Errorf("the files are\n%s\nwant\n%s", got, want)
	}
	if status := v.status(t); status.State != api.Ready || status.Change != nil || status.Generation == 0 {
		return fmt.Errorf("the agent is %q: %s; change %+v", status.State, status.Reason, status.Change)
	}
	node, err := v.Object()
	if err == nil && node.Labels[editionLabel] != strconv.Itoa(v.edition) {
		return fmt.Errorf("the Node lacks the label of edition %d: %v", v.edition, node.Labels)
	}
	return err
}

// wantConverged waits for the node's edition to be in effect, for longer than any back-off that
// a short fault leads to. The pod, if there is one, must have run throughout, and have its data.
func (v *victim) wantConverged(t *testing.T) {
	t.Helper()
	bed.Eventually(t, 3*v.Patience(), func() error { return v.converged(t) })
	if v.pod.Pod != nil {
		if data := v.pod.Exec(t, "cat /data/file"); data != "precious" {
			t.Fatalf("the pod's data is %q", data)
		}
	}
}

// steady returns a check that the daemons have not been restarted since, nor their files changed.
func (v *victim) steady(t *testing.T) func(*testing.T) {
	t.Helper()
	daemons, sums := v.Undisturbed(t, "containerd", "kubelet"), v.Run(t, sumBootFiles)
	return func(t *testing.T) {
		t.Helper()
		daemons(t)
		v.Expect(t, sumBootFiles, sums)
	}
}

// sumBootFiles leaves out kubelet's flags, which hold the edition's label.
var sumBootFiles = "sha256sum " + strings.Join(bootFiles, " ") + " | grep -v /environment"

// faultCount returns how often to do a thing, in the short form and in the full one.
func faultCount(short, full int) int {
	if bed.Soaking() {
		return full
	}
	return short
}

// faultSeed is NODEWARD_SEED, or 1.
func faultSeed(t *testing.T) uint64 {
	t.Helper()
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("NODEWARD_SEED"), "1"), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	return seed
}

func faultDice(t *testing.T) *rand.Rand { return rand.New(rand.NewPCG(faultSeed(t), 0)) }
