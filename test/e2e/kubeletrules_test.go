package e2e

import (
	"maps"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/kubeletrules"
	"github.com/nodeward/nodeward/test/bed"
)

// TestKubeletAgrees holds kubelet.tsv to the real kubelet: a node joins with whatever is not
// refused, and kubelet dies of whatever is refused or set aside.
func TestKubeletAgrees(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	bare, version := kubeletAlone(t)
	for _, row := range inputTable(t, "kubelet.tsv") {
		verdict, message, spec := row[0][version.Minor-kubeletrules.Oldest], row[1], row[2]
		t.Run(spec, func(t *testing.T) {
			if verdict == 'x' || verdict == 'a' && !strings.Contains(message, "unknown to kubelet") {
				died, log := kubeletDiesOf(t, bare, spec)
				if t.Log(log); !died {
					t.Error("kubelet would have taken it")
				}
			}
			if verdict != 'x' {
				t.Parallel()
				n := bed.Join(t, bed.NodeConfig("kubelet:\n  "+spec))
				n.WaitState(t, map[byte]string{'y': "ready", 'a': "degraded"}[verdict])
				n.Expect(t, "systemctl show --value -p NRestarts kubelet", "0")
			}
		})
	}
}

// kubeletAlone returns a node that has joined, and on which nothing runs kubelet any more.
func kubeletAlone(t *testing.T) (*bed.Node, config.Version) {
	t.Helper()
	n := bed.Join(t)
	version, err := config.ParseVersion(n.Run(t, "systemctl stop nodeward kubelet; kubelet --version"))
	if err != nil {
		t.Fatal(err)
	}
	if died, log := kubeletDiesOf(t, n, "config: {}"); died {
		t.Fatalf("kubelet dies of nothing at all:\n%s", log)
	}
	return n, version
}

// kubeletDiesOf runs kubelet with a spec.kubelet that nothing has checked.
func kubeletDiesOf(t *testing.T, n *bed.Node, spec string) (died bool, lastWords string) {
	t.Helper()
	var user struct {
		Config config.Tree
		Flags  []string
	}
	if err := yaml.Unmarshal([]byte(spec), &user); err != nil {
		t.Fatal(err)
	}
	tree := config.Tree{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
	maps.Copy(tree, user.Config)
	dropIn, _ := yaml.Marshal(tree)
	n.WriteFile(t, "/etc/kubernetes/kubelet/config.json.d/99-test.conf", string(dropIn))
	out, code := n.Try(t, `died() { grep -E '^(E|F|Error|panic)' /run/kubelet.log | tail -n 1 | cut -c-300; exit 9; }
		rm -f /run/kubelet.log /var/lib/kubelet/*_manager_state
		kubelet $(sed 's/^[A-Z_]*=//' /etc/eks/kubelet/environment) $(echo `+bed.Quote(strings.Join(user.Flags, " "))+`) >/run/kubelet.log 2>&1 &
		until grep -qs 'Starting Kubelet Plugin Manager' /run/kubelet.log; do
			kill -0 $! 2>/dev/null || died
			sleep 0.05
		done
		sleep 3; kill -KILL $! 2>/dev/null || died`)
	return code == 9, out
}
