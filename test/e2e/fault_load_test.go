package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// footprint is what the agent takes of the machine.
type footprint struct{ goroutines, descriptors, heapKiB, residentKiB, stateKiB int }

func (v *victim) footprint(t *testing.T) footprint {
	t.Helper()
	// Until the agent has shrunk, what its boot left would hide any growth.
	v.Until(t, "curl -s 127.0.0.1:20280/metrics | grep ^go_gc_gogc_percent | grep -vw 100")
	_, body := v.Get(t, "/metrics")
	metric := func(name string) int {
		match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindStringSubmatch(body)
		if match == nil {
			t.Fatalf("there is no metric %s", name)
		}
		value, _ := strconv.ParseFloat(match[1], 64)
		return int(value)
	}
	state, _ := strconv.Atoi(v.Run(t, "du -kc /var/lib/nodeward /run/nodeward | awk 'END {print $1}'"))
	// The collector's goal follows what was live, whatever garbage there is now.
	return footprint{
		metric("go_goroutines"), metric("process_open_fds"),
		metric("go_memstats_next_gc_bytes") >> 11, metric("process_resident_memory_bytes") >> 10, state,
	}
}

// wantNoGrowth allows for a connection or two, and for when the collector last ran.
func (v *victim) wantNoGrowth(t *testing.T, before footprint) {
	t.Helper()
	var now footprint
	bed.Eventually(t, 3*v.Patience(), func() error {
		now = v.footprint(t)
		if now.goroutines > before.goroutines+6 || now.descriptors > before.descriptors+3 ||
			now.heapKiB > before.heapKiB+1024 || now.stateKiB > before.stateKiB+16 {
			return fmt.Errorf("the agent has grown from %+v to %+v", before, now)
		}
		return nil
	})
	t.Logf("from %+v to %+v", before, now)
}

// TestFaultEndurance measures from when the history and the saved copies have reached their bounds.
func TestFaultEndurance(t *testing.T) {
	t.Parallel()
	const boundedAfter = 10
	files, rounds, changes := faultCount(8, 200), faultCount(15, 50), faultCount(2, 4)
	var spec strings.Builder
	for i := range files {
		fmt.Fprintf(&spec, "\n  - {path: /etc/many/%d, content: managed}", i)
	}
	v := newVictim(t, bed.File("/etc/eks/nodeadm.d/many.yaml", bed.AgentConfigDocument("host:\n  files:"+spec.String())))
	steady, agent := v.steady(t), v.Undisturbed(t, "nodeward")

	var before footprint
	for round := range rounds {
		// Each event is one system call, so that it takes one repair.
		v.Run(t, fmt.Sprintf(`cd /etc/many; all=(*); quarter=%d
			for f in ${all[@]::quarter}; do echo edit >>$f; done
			rm ${all[@]:quarter:quarter}; chmod 777 ${all[@]:2*quarter:quarter}; chown 1 ${all[@]:3*quarter}`, files/4))
		v.Until(t, fmt.Sprintf("[ $(find /etc/many -name '[0-9]*' -size 7c -perm 644 -user 0 | wc -l) = %d ]", files))
		for range changes {
			v.change(t)
			v.Run(t, "nodeward reconcile") // It also keeps the files from counting as contested.
		}
		if round == boundedAfter {
			v.wantConverged(t)
			before = v.footprint(t)
		}
	}
	v.wantConverged(t)
	v.wantNoGrowth(t, before)
	v.Expect(t, "nodeward status --json | jq '.counters | .repairs.file, .commits'", fmt.Sprintf("%d\n%d", files*rounds, 1+changes*rounds))
	steady(t)
	agent(t)
}

// crowd is a program that keeps so many connections to each listener open, as an ordinary user,
// until it is stopped. A third say nothing, a third half a request, and a third never read.
const crowd = `#!/usr/bin/python3
import socket, sys, time
requests = [b"", b"GET /%s HTTP/1.1\r\nHo", b"GET /%s HTTP/1.1\r\nHost: x\r\n\r\n"]
held = []
for i in range(int(sys.argv[1])):
    for family, address, path in [(socket.AF_UNIX, "/run/nodeward/agent.sock", b"history"), (socket.AF_INET, ("127.0.0.1", 20280), b"metrics")]:
        held.append(socket.socket(family))
        held[-1].connect(address)
        try:
            held[-1].send(requests[i % 3].replace(b"%s", path) * (50 if i % 3 == 2 else 1))
        except OSError:
            pass  # Turned away.
open("/tmp/crowded", "w")
time.sleep(3600)
`

func TestFaultCrowd(t *testing.T) {
	t.Parallel()
	v := newVictim(t, bed.File("/usr/local/bin/crowd", crowd))
	steady, agent := v.steady(t), v.Undisturbed(t, "nodeward")
	v.change(t)
	v.wantConverged(t)
	before := v.footprint(t)

	v.Run(t, fmt.Sprintf("systemd-run -q -u crowd -p User=nobody -p LimitNOFILE=10000 crowd %d", faultCount(100, 1000)))
	v.Until(t, "test -e /tmp/crowded")
	v.change(t)
	v.Run(t, "nodeward reconcile; rm "+editionDir+"/always")
	v.wantConverged(t)
	v.Run(t, "curl -fsS -m 20 127.0.0.1:20280/healthz")
	t.Logf("in the crowd: %+v", v.footprint(t))
	v.Run(t, "systemctl stop crowd")

	before.heapKiB += 8 << 10 // Until the collector next runs.
	v.wantNoGrowth(t, before)
	steady(t)
	agent(t)
}
