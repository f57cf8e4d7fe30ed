package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

const tripDropIn = "/etc/systemd/system/nodeward.service.d/trip.conf"

// tripUnit runs the agent under test/bed/trip. After each kill it notes any managed file that is
// empty, which is how a kill leaves one that is written in place.
func tripUnit(t *testing.T, flags, restart string) string {
	return fmt.Sprintf(`[Service]
ExecStart=
ExecStart=/usr/lib/bed/trip -seed %d %s /usr/bin/nodeward run
ExecStopPost=-sh -c 'find %s %s /var/lib/nodeward/*.json -type f -empty ! -name ".*" >>/var/log/torn 2>/dev/null'
Type=simple
NotifyAccess=all
SystemCallFilter=
Restart=%s
RestartSec=0
`, faultSeed(t), flags, strings.Join(bootFiles, " "), editionDir, restart)
}

// arm restarts the agent of a running node under trip.
func (v *victim) arm(t *testing.T, flags, restart string) {
	t.Helper()
	v.WriteFile(t, tripDropIn, tripUnit(t, flags, restart))
	v.Run(t, "systemctl daemon-reload; systemctl restart nodeward")
}

var (
	trippedLine = regexp.MustCompile(`tripped after ([^;]+);`)
	digits      = regexp.MustCompile(`[0-9a-f]{24,}|\d+`)
)

// trips lists the steps after which the agent has been killed, with N for any number.
func (v *victim) trips(t *testing.T) (steps []string) {
	t.Helper()
	for _, match := range trippedLine.FindAllStringSubmatch(v.Console(t), -1) {
		steps = append(steps, digits.ReplaceAllString(match[1], "N"))
	}
	return steps
}

// wantNoWreckage checks what the kills left: no torn file, no temporary one, and no panic.
func (v *victim) wantNoWreckage(t *testing.T) {
	t.Helper()
	v.Expect(t, "cat /var/log/torn 2>/dev/null; find /etc /var/lib/kubelet -xdev -name '.*.nodeward'", "")
	v.Expect(t, "journalctl --sync; journalctl -q -o cat -u nodeward | grep -E '^panic|ended by itself|damaged|repaired a file|another program' || true", "")
}

// reportTrips logs the kills' spread. In the full form, they must have hit a step that
// starts with each of these.
func reportTrips(t *testing.T, steps []string, wanted ...string) {
	t.Helper()
	distinct := slices.Compact(slices.Sorted(slices.Values(steps)))
	t.Logf("%d kills, after %d different steps", len(steps), len(distinct))
	for _, step := range wanted {
		if bed.Soaking() && !slices.ContainsFunc(distinct, func(hit string) bool { return strings.HasPrefix(hit, step) }) {
			t.Errorf("no kill came after %q, only after:\n%s", step, strings.Join(distinct, "\n"))
		}
	}
}
