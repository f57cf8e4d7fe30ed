package e2e

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// inputTable returns the rows below the head of a table in test/inputs.
func inputTable(t *testing.T, name string) (rows [][]string) {
	t.Helper()
	for line := range strings.Lines(readInput(t, name)) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows[1:]
}

func readInput(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../inputs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// TestInputs boots a node from each file of expected.tsv.
func TestInputs(t *testing.T) {
	t.Parallel()
	for _, row := range inputTable(t, "expected.tsv") {
		file, check, boot, message, result := row[0], row[1], row[2], row[3], row[4]
		t.Run(file, func(t *testing.T) {
			if !slices.Contains([]string{"taints-in-two-parts.mime", "flag-quoted.yaml", "toml-mixed.yaml"}, file) {
				bed.Soak(t)
			}
			t.Parallel()
			n := bootInput(t, file, boot != "refuses")
			state := map[string]string{"pass": "ready", "any": "ready", "fail": "degraded"}[check]
			if boot == "refuses" {
				state = "failed"
			}
			if status := n.WaitState(t, state); state != "ready" && !regexp.MustCompile(message).MatchString(status) {
				t.Errorf("the status does not match %q:\n%s", message, status)
			}
			if out, code := n.Try(t, "nodeward config check"); (code == 0) != (state == "ready") {
				t.Errorf("config check exits with %d:\n%s", code, out)
			}
			if boot == "refuses" {
				n.Expect(t, "ls -d "+strings.Join(bootFiles, " ")+" 2>/dev/null || true", "")
				return
			}
			wantResult(t, n, n.WaitReady(t), file, result)
		})
	}
}

// bootInput serves a file byte for byte, and lets a drop-in point it to the test's cluster.
func bootInput(t *testing.T, file string, joins bool) *bed.Node {
	t.Helper()
	cluster, data := bed.Shared(t), readInput(t, file)
	details := map[string]string{
		"name": cluster.Name, "apiServerEndpoint": cluster.Endpoint, "certificateAuthority": base64.StdEncoding.EncodeToString(cluster.CA),
	}
	switch file { // A drop-in would hide what these are about.
	case "ca-pem.yaml":
		pem := strings.ReplaceAll(strings.TrimSpace(string(cluster.CA)), "\n", "\n      ")
		data = regexp.MustCompile(`(?s)-----BEGIN.*END CERTIFICATE-----`).ReplaceAllString(data, pem)
		delete(details, "certificateAuthority")
	case "endpoint-no-scheme.yaml":
		data = strings.Replace(data, "api.example.com", strings.TrimPrefix(cluster.Endpoint, "https://"), 1)
		delete(details, "apiServerEndpoint")
	}
	options := []bed.Option{bed.Installed(), bed.UserData(func(*bed.Node) string { return data }), bed.BeforeBoot(func(n *bed.Node) {
		n.Name = n.ID
		n.Update(func(i *fakecloud.Instance) {
			i.NameByID, i.NICs[0].IPv6 = true, []netip.Addr{netip.MustParseAddr("fd00::5")}
			i.NICs[0].Subnet6 = netip.MustParsePrefix("fd00::/64")
		})
	})}
	if joins {
		spec := "cluster:"
		for key, value := range details {
			spec += fmt.Sprintf("\n  %s: %s", key, value)
		}
		options = append(options, bed.File("/etc/eks/nodeadm.d/cluster.yaml", bed.NodeConfigDocument(spec)))
	}
	return bed.Container(t, options...)
}

// wantResult holds the running daemons to each claim in a row's right result.
func wantResult(t *testing.T, n *bed.Node, node *corev1.Node, file, result string) {
	t.Helper()
	args, claims := kubeletArgs(t, n), 0
	claim := func(pattern string, got func(match []string) any) {
		t.Helper()
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(result, -1) {
			if value := fmt.Sprint(got(match)); value != match[len(match)-1] && value != "true" {
				t.Errorf("want %q, got %s", match[0], value)
			}
			claims++
		}
	}
	if !strings.Contains(result, "never reaches") {
		claim(`\b(team|tier)=(\w+)`, func(m []string) any { return node.Labels[m[1]] })
	}
	claim(`--[a-z-]+=[^ ]*[^ ,]`, func(m []string) any { return slices.Contains(args, m[0]) })
	claim(`(\w+)=(\w+):NoSchedule`, func(m []string) any {
		return slices.Contains(node.Spec.Taints, corev1.Taint{Key: m[1], Value: m[2], Effect: corev1.TaintEffectNoSchedule})
	})
	claim(`(?:maxPods|standard value,) (\d+)`, func([]string) any { return node.Status.Capacity.Pods() })
	claim(`kubeReserved.memory (?:stays )?(\d+)Mi`, func([]string) any {
		const evictionHard = 100
		return (node.Status.Capacity.Memory().Value()-node.Status.Allocatable.Memory().Value())>>20 - evictionHard
	})
	claim(`clusterDNS ([0-9a-f:.]+)`, func([]string) any {
		return n.RunPod(t).Exec(t, "sed -n 's/^nameserver //p' /etc/resolv.conf")
	})
	claim(`--node-ip is the IPv6`, func([]string) any { return slices.Contains(args, "--node-ip=fd00::5") })
	claim(`(max_\w+|discard_\w+) (\w+)`, func(m []string) any {
		return n.Run(t, "containerd config dump | sed -n \"/io.containerd.cri.v1.images'/,/io.containerd.differ/s/^ *"+m[1]+" = //p\"") == m[2]
	})
	claim(`hosts.toml for (\S+) names`, func(m []string) any {
		return strings.Contains(n.ReadFile(t, "/etc/containerd/certs.d/"+m[1]+"/hosts.toml"), "mirror")
	})
	claim(`never reaches kubelet`, func([]string) any {
		return !regexp.MustCompile(`tier=batch|--container-runtime=|node-role`).MatchString(strings.Join(args, " "))
	})
	// For these, a node that has joined and a message that matches are the result.
	if claims == 0 && !slices.Contains([]string{"ca-pem.yaml", "endpoint-no-scheme.yaml", "part-type-typo.mime", "misspelt-key.yaml", "kubelet-unknown-field.yaml"}, file) {
		t.Errorf("nothing checks %q", result)
	}
}

func kubeletArgs(t *testing.T, n *bed.Node) []string {
	t.Helper()
	return strings.Split(n.ReadFile(t, fmt.Sprintf("/proc/%d/cmdline", n.PID(t, "kubelet"))), "\x00")
}
