package bed

import (
	"net/rpc"
	"os"
	"path/filepath"
	"time"
)

// hardware is what differs between a container and a machine.
type hardware interface {
	// patience is how long to wait for something that takes a few seconds on EC2.
	patience() time.Duration
	// prepare turns the mounted image into what the node boots from.
	prepare(t T, n *Node)
	// powerOn returns the command that is the running node, and prints its console.
	powerOn(t T, n *Node) []string
	// powerOff clears up once that command has ended.
	powerOff(t T, n *Node)
	plug(t T, n *Node, card int)
}

func (n *Node) shellSocket() string { return n.path("shell/shell.sock") }

// Start boots a node that is off. It returns once the node has its address, which is about when
// an installed agent starts.
func (n *Node) Start(t T) {
	t.Helper()
	must(t, os.RemoveAll(filepath.Dir(n.shellSocket())))
	must(t, os.Mkdir(filepath.Dir(n.shellSocket()), 0o755))

	var err error
	n.running, err = spawn(n.path("console"), n.hardware.powerOn(t, n)...)
	must(t, err)
	Eventually(t, n.Patience(), func() (err error) {
		n.running.mustRun(t)
		n.shell, err = rpc.Dial("unix", n.shellSocket())
		return err
	})
	n.Until(t, "ip -4 -o address | grep -F ' "+n.IP+"/' || ! journalctl -n 20 -u systemd-networkd")
}

// Stop shuts the node down cleanly. kubelet ends its pods for good, as it does on EC2.
func (n *Node) Stop(t T) {
	t.Helper()
	_, _ = n.call("systemctl poweroff", nil) // The shutdown may cut off the reply.
	select {
	case <-n.running.exited:
	case <-time.After(2 * n.Patience()):
		t.Fatalf("%s does not shut down", n.Name)
	}
	n.PowerCut(t)
}

// PowerCut ends the node at once. A machine loses what it had not written to disk; a container
// loses only its processes.
func (n *Node) PowerCut(t T) {
	t.Helper()
	if n.running == nil {
		return
	}
	n.running.kill()
	n.running = nil
	if n.shell != nil {
		_ = n.shell.Close() // The other end is gone.
		n.shell = nil
	}
	n.hardware.powerOff(t, n)
}

// Reboot restarts the node, with all its disks as they were.
func (n *Node) Reboot(t T) {
	t.Helper()
	n.Stop(t)
	n.Start(t)
}

// StopAndStart restarts the node as EC2 does after a stop: with blank instance store.
func (n *Node) StopAndStart(t T) {
	t.Helper()
	n.Stop(t)
	for _, disk := range n.Disks {
		if disk.Device == "" {
			disk.blank(t)
		}
	}
	n.Start(t)
}

// PlugCard attaches one more network card to the running node, as a CNI plugin does.
func (n *Node) PlugCard(t T) Card {
	t.Helper()
	card := newCard()
	n.Cards = append(n.Cards, card)
	n.announce(card)
	n.hardware.plug(t, n, len(n.Cards)-1)
	return card
}
