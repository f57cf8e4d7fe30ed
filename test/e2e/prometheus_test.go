package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

const monitoring = "../../packaging/monitoring/"

func readText(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func lintMetrics(t *testing.T, metrics string) {
	t.Helper()
	cmd := exec.Command(bed.Program(t, "promtool"), "check", "metrics")
	cmd.Stdin = strings.NewReader(metrics)
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("promtool check metrics: %v\n%s", err, out)
	}
}

func TestPromtool(t *testing.T) {
	t.Parallel()
	lintMetrics(t, readText(t, "../../agent/metrics/testdata/metrics.txt"))
	bed.Host(t, bed.Program(t, "promtool"), "test", "rules", monitoring+"alerts_test.yaml")
}

// prometheus is the URL of a server.
type prometheus string

// startPrometheus runs the example config, but faster. Debian builds Prometheus without discovery
// of Nodes, so a static target stands for what that gives.
func startPrometheus(t *testing.T, n *bed.Node) prometheus {
	t.Helper()
	dir, address := t.TempDir(), bed.Address()
	target := fmt.Sprintf("static_configs: [{targets: ['%s:10250'], labels: {instance: %s}}]", n.IP, n.Name)
	for name, content := range map[string]string{
		"alerts.yaml": readText(t, monitoring+"alerts.yaml"),
		"prometheus.yaml": "global: {scrape_interval: 1s, evaluation_interval: 1s}\n" +
			strings.Replace(readText(t, monitoring+"prometheus.yaml"), "kubernetes_sd_configs: [{role: node}]", target, 1),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	bed.Start(t, bed.Program(t, "prometheus"), "--config.file="+dir+"/prometheus.yaml", "--storage.tsdb.path="+dir+"/data", "--web.listen-address="+address)
	return prometheus("http://" + address)
}

// count returns the number of series that a query gives.
func (p prometheus) count(query string) (int, error) {
	reply, err := http.PostForm(string(p)+"/api/v1/query", url.Values{"query": {query}})
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	var body struct {
		Error string
		Data  struct{ Result []json.RawMessage }
	}
	if err := json.NewDecoder(reply.Body).Decode(&body); err != nil || body.Error != "" {
		return 0, fmt.Errorf("%s: %s %s", query, reply.Status, body.Error)
	}
	return len(body.Data.Result), nil
}

func (p prometheus) wait(t *testing.T, n *bed.Node, query string) {
	t.Helper()
	bed.Eventually(t, n.Patience(), func() error {
		count, err := p.count(query)
		if err == nil && count == 0 {
			err = fmt.Errorf("%s gives nothing", query)
		}
		return err
	})
}

func TestMonitoring(t *testing.T) {
	t.Parallel()
	n := bed.Join(t, bed.AgentConfig(`metrics: {address: ":20280"}`))
	server := startPrometheus(t, n)
	n.WaitState(t, "ready")

	t.Run("anyone may read, and only root may steer", func(t *testing.T) {
		const nobody = "setpriv --reuid nobody --regid nogroup --clear-groups nodeward "
		n.Run(t, nobody+"status; "+nobody+"history")
		for _, command := range []string{"pause 1h", "resume", "reconcile", "rollback", "adopt /etc/containerd/config.toml", "diff", "init", "install", "uninstall"} {
			if out, code := n.Try(t, nobody+command); code == 0 || !strings.Contains(out, "only root") {
				t.Errorf("%s: exit code %d: %s", command, code, out)
			}
		}
		n.Expect(t, "curl -so /dev/null -w '%{http_code}' -d '{}' http://127.0.0.1:20280/pause", "404")
		n.Expect(t, "nodeward status --json | jq -c '[.pausedUntil, .generation]'", "[null,1]")
	})

	t.Run("alerts", func(t *testing.T) {
		server.wait(t, n, `nodeward_ready{instance="`+n.Name+`"} == 1`)
		if count, err := server.count(`ALERTS{alertstate="firing"}`); err != nil || count > 0 {
			t.Fatalf("%d alerts fire for a healthy node: %v", count, err)
		}
		n.Run(t, "rm /etc/kubernetes/pki/ca.crt")
		server.wait(t, n, `ALERTS{alertname="NodewardDrift", alertstate="firing"}`)
		n.WriteFile(t, "/etc/eks/nodeadm.d/bad.yaml", bed.NodeConfigDocument(`kubelet: {flags: ["--tls-cert-file=/none", "--tls-private-key-file=/none"]}`))
		server.wait(t, n, `ALERTS{alertname="NodewardRollback", alertstate="firing"}`)
		_, metrics := n.Get(t, "/metrics")
		lintMetrics(t, metrics)
	})

	t.Run("dashboard", func(t *testing.T) {
		var dashboard struct {
			Panels []struct{ Targets []struct{ Expr string } }
		}
		if err := json.Unmarshal([]byte(readText(t, monitoring+"dashboard.json")), &dashboard); err != nil || len(dashboard.Panels) == 0 {
			t.Fatalf("reading the dashboard: %v", err)
		}
		// The node has no source to poll, and may have no problem just now.
		mayBeEmpty := regexp.MustCompile("staleness|problems")
		for _, panel := range dashboard.Panels {
			for _, target := range panel.Targets {
				query := strings.NewReplacer("$node", ".*", "$__rate_interval", "10m").Replace(target.Expr)
				if _, err := server.count(query); err != nil {
					t.Error(err)
				} else if !mayBeEmpty.MatchString(query) {
					server.wait(t, n, query)
				}
			}
		}
	})
}
