package view

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/api"
)

func TestStatusFitsAScreenAndSteersNoTerminal(t *testing.T) {
	now := time.Now()
	status := api.Status{
		State: api.Degraded, Version: "1.0", Node: "ip-10-0-0-1", Instance: "i-1", Generation: 3,
		Daemons:  []api.Daemon{{Name: "kubelet", Version: "1.34.3", State: "active", Healthy: true, Since: now.Add(-time.Hour)}},
		Rejected: &api.Rejection{Cause: "s3://b/k", Error: "kubelet.service died: \x1b[2Jno", RolledBack: true},
		Timeline: []api.Milestone{{Name: "agent", Time: now}, {Name: "kubelet", Time: now.Add(310 * time.Millisecond)}},
	}
	for i := range 100 {
		status.Drift = append(status.Drift, api.Drift{Resource: fmt.Sprint("file:/", i), What: "mode", Why: "report"})
	}
	var out strings.Builder
	Screen{Out: &out, Now: now}.Status(status)
	const want = `State       degraded
Rejected    s3://b/k: rolled back
            kubelet.service died: ` + "\ufffd" + `[2Jno
Node        ip-10-0-0-1, i-1, nodeward 1.0
Generation  3
kubelet     1.34.3, active, healthy, started 60m ago
Drift       file:/0: mode (report)
            file:/1: mode (report)
            file:/2: mode (report)
            file:/3: mode (report)
            and 96 more: see --json
Boot        kubelet 310ms
`
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
}

func TestDiffIsColouredOnlyOnRequest(t *testing.T) {
	d := api.Differences{Changes: []api.Difference{{Resource: "file:/a", Summary: "content", Diff: "-old\n+new\n"}}, Restarts: []string{"kubelet.service"}}
	for colour, want := range map[bool]string{false: "-old\n+new\nWould restart: kubelet.service\n", true: "\x1b[31m-old\x1b[0m\n\x1b[32m+new\x1b[0m\n"} {
		var out strings.Builder
		if (Screen{Out: &out, Colour: colour}).Diff(d); !strings.Contains(out.String(), want) {
			t.Errorf("got %q, want %q in it", &out, want)
		}
	}
}
