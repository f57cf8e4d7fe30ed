package bed

import "strconv"

// Journal returns what a unit has logged, in every boot.
func (n *Node) Journal(t T, unit string) string {
	t.Helper()
	return n.Run(t, "journalctl --sync; journalctl -q -o cat -u "+Quote(unit))
}

// Console returns all that the node has printed on its console, in every boot.
func (n *Node) Console(t T) string {
	t.Helper()
	out, err := readLog(n.path("console"))
	must(t, err)
	return out
}

// Property returns a property of a unit, such as ActiveState.
func (n *Node) Property(t T, unit, name string) string {
	t.Helper()
	return n.Run(t, "systemctl show --value -p "+name+" "+Quote(unit))
}

// PID returns the main process of a unit, or 0.
func (n *Node) PID(t T, unit string) int {
	t.Helper()
	pid, err := strconv.Atoi(n.Property(t, unit, "MainPID"))
	must(t, err)
	return pid
}

// Invocation identifies one run of a unit: it changes whenever the unit starts.
func (n *Node) Invocation(t T, unit string) string {
	t.Helper()
	id := n.Property(t, unit, "InvocationID")
	if id == "" {
		t.Fatalf("%s has not started", unit)
	}
	return id
}

// Undisturbed returns a check that fails a test if any of the units has stopped or restarted since.
func (n *Node) Undisturbed(t T, units ...string) func(T) {
	t.Helper()
	state := func(t T, unit string) string { return n.Property(t, unit, "ActiveState") + " " + n.Invocation(t, unit) }
	before := map[string]string{}
	for _, unit := range units {
		before[unit] = state(t, unit)
	}
	return func(t T) {
		t.Helper()
		for _, unit := range units {
			if now := state(t, unit); now != before[unit] {
				t.Fatalf("%s was disturbed: it was %s, and is %s", unit, before[unit], now)
			}
		}
	}
}
