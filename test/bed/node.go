package bed

import (
	"net/rpc"
	"os"
	"path/filepath"
	"time"

	"github.com/nodeward/nodeward/test/fakecloud"
)

// Node is a booted container or machine, and the fake EC2 instance that it believes it is.
type Node struct {
	Cluster  *Cluster
	Instance *fakecloud.Instance
	CloudURL string // where this node finds IMDS and the AWS APIs

	ID    string // of the instance
	Name  string // of the Node: EC2's private DNS name, unless a test expects another
	IP    string
	Cards []Card
	Disks []Disk // in the order in which the next boot finds them

	dir      string
	hardware hardware
	running  *process
	shell    *rpc.Client
}

// Join boots a container with the package installed, and waits until its Node is Ready and the
// agent has said that it has started.
func Join(t T, options ...Option) *Node {
	t.Helper()
	n := Container(t, append([]Option{Installed()}, options...)...)
	n.WaitReady(t)
	n.Until(t, "systemctl is-active nodeward")
	return n
}

func launchNode(t T, hw hardware, options []Option) *Node {
	t.Helper()
	l := &launch{files: map[string]string{}, cards: 1}
	for _, option := range options {
		option(l)
	}
	if l.cluster == nil {
		l.cluster = Shared(t)
	}

	n := &Node{Cluster: l.cluster, dir: tempDir(t, "node"), hardware: hw}
	t.Cleanup(func() { must(t, os.RemoveAll(n.dir)) })
	for range l.cards {
		n.Cards = append(n.Cards, newCard())
	}
	n.IP = n.Cards[0].IP
	n.makeDisks(t, l)
	n.launchInstance(t, l)
	for _, prepare := range l.beforeBoot {
		prepare(n)
	}
	n.mountImage(t, l)
	hw.prepare(t, n)

	t.Cleanup(func() {
		if t.Failed() {
			n.showLogs(t)
		}
		n.PowerCut(t)
	})
	n.Start(t)
	return n
}

// Patience is how long the bed waits for anything on this node. It is generous, since it only
// delays a test that fails.
func (n *Node) Patience() time.Duration { return n.hardware.patience() }

func (n *Node) path(name string) string { return filepath.Join(n.dir, name) }

func (n *Node) showLogs(t T) {
	t.Helper()
	if n.running == nil {
		return
	}
	t.Logf("console of %s:\n%s", n.Name, n.running.tail())
	logs, err := n.call(`set +e
		systemctl list-jobs --no-legend; systemctl --failed --no-legend
		for unit in containerd:10 kubelet:20 nodeward:60; do
			echo "--- ${unit%:*}"
			journalctl -q -o short-monotonic --no-hostname -u "${unit%:*}" -n "${unit#*:}" | cut -c-500
		done`, nil)
	if err == nil {
		t.Logf("journal of %s:\n%s", n.Name, logs.Output)
	}
}
