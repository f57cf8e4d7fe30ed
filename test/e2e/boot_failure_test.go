package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
)

func TestRefusedUserData(t *testing.T) {
	t.Parallel()
	n := bed.Container(t, bed.Installed(), bed.UserData(func(n *bed.Node) string {
		return strings.Replace(n.Cluster.NodeConfig(), bed.ServiceCIDR, "172.20.0.0/99", 1)
	}))
	wantNamedFailure(t, n, "spec.cluster.cidr", "not a CIDR")
	n.Expect(t, "ls -d "+strings.Join(bootFiles, " ")+" 2>/dev/null || true", "")
	n.Expect(t, "systemctl is-active containerd kubelet || true", "inactive\ninactive")
	n.Expect(t, "systemctl is-system-running --wait || systemctl --failed", "running")

	agent := n.Undisturbed(t, "nodeward")
	n.WriteFile(t, "/etc/eks/nodeadm.d/fix.yaml", bed.NodeConfigDocument("cluster: {cidr: "+bed.ServiceCIDR+"}"))
	n.WaitReady(t)
	n.WaitState(t, "ready")
	wantEndpoints(t, n, true)
	agent(t)
}

func TestDaemonThatWillNotStart(t *testing.T) {
	t.Parallel()
	for _, daemon := range []string{"containerd", "kubelet"} {
		t.Run(daemon, func(t *testing.T) {
			t.Parallel()
			const cause = "cannot open the flux capacitor"
			n := bed.Container(t, bed.Installed(),
				bed.File("/usr/local/lib/broken", "#!/bin/sh\necho 'Error: "+cause+"' >&2\nexit 1\n"),
				bed.Bake(fmt.Sprintf("mv /usr/bin/%[1]s /usr/local/lib; cp /usr/local/lib/broken /usr/bin/%[1]s; touch /etc/eks/*.txt", daemon)))
			wantNamedFailure(t, n, daemon, cause)

			agent := n.Undisturbed(t, "nodeward")
			n.Run(t, "mv /usr/local/lib/"+daemon+" /usr/bin")
			n.WaitReady(t)
			n.WaitState(t, "ready")
			agent(t)
		})
	}
}

// wantNamedFailure checks that the agent is up, claims no success, and says the words wherever
// an operator may look.
func wantNamedFailure(t *testing.T, n *bed.Node, words ...string) {
	t.Helper()
	n.WaitState(t, "failed", words...)
	n.Until(t, "systemctl is-active nodeward")
	if out, code := n.Try(t, "nodeward status"); code == 0 {
		t.Errorf("status succeeds:\n%s", out)
	}
	wantEndpoints(t, n, false)
	for place, read := range map[string]func() string{
		"the journal":       func() string { return n.Journal(t, "nodeward") },
		"the console":       func() string { return n.Console(t) },
		"the unit's status": func() string { return n.Property(t, "nodeward", "StatusText") },
		"nodeward status":   func() string { return n.Run(t, "nodeward status || true") },
	} {
		bed.Eventually(t, 20*time.Second, func() error {
			text := read()
			for _, word := range words {
				if !strings.Contains(text, word) {
					return fmt.Errorf("%s lacks %q:\n%s", place, word, text)
				}
			}
			return nil
		})
	}
}
