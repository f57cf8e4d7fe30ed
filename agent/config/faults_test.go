package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/shape"
)

func TestEveryFaultAtOnce(t *testing.T) {
	got := loadOne("user-data", []byte(`Content-Type: multipart/mixed; boundary=B

--B
Content-Type: text/x-shellscript

date
--B
Content-Type: application/node.eks.aws

`+node(`cluster: {name: "${cluster_name}"}
kubelet:
  maxPods: 20
  flgas: []
containerd:
  config: |
    version = 2
    oom_scor = 1`)), config.Options{Fragment: true})
	equal(t, strings.Split(got.Faults.Err().Error(), "\n"), []string{
		"user-data:13 (part 2): spec.cluster.name: holds a template variable that was not expanded; render the template before it becomes user data",
		"user-data:15 (part 2): spec.kubelet.maxPods: unknown field; move it to spec.kubelet.config.maxPods",
		`user-data:16 (part 2): spec.kubelet.flgas: unknown field; did you mean "flags"?`,
		got.Faults[3].Error(),
	})
	equal(t, []any{got.Faults[3].Line, got.Faults[3].Suggestion}, []any{20, `did you mean "oom_score"?`})
}

func TestFaultsNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		verdict       rune
		text, message string
	}{
		{'a', node("kubelet: {}\nkubelet: {}"), "1.yaml:5: spec.kubelet: is repeated"},
		{'a', node("kubelet: {}") + node("kubelet: {}"), `put a line "---" between two documents`},
		{'a', node("registries: {}"), "spec.registries in a document of kind AgentConfig"},
		{'a', node("featureGates: {FastImagePul: true}"), `did you mean "FastImagePull"`},
		{'a', node(`instance: {environment: {default: {HTTP_PROXY: "a\nb"}}}`), "line break"},
		{'a', node(`instance: {environment: {default: {NO_PROXY: "${vpc}"}}}`), "template"},
		{'a', node("instance: {network: {nameservers: [dns.example.com]}}"), "not an IP address"},
		{'a', node(`kubelet: {flags: ["--node-labels=zone=$ZONE"]}`), "template"},
		{'a', node(`kubelet: {maxPodsExpression: "maxPods + 1"}`), "max_pods"},
		{'a', agent("node: {labels: {zone: <az>}}"), "the placeholders are"},
		{'a', agent("restarts: {spread: 5}"), "a duration"},
		{'a', agent("host: {files: [{path: etc/a, content: a}]}"), "absolute path"},
		{'a', agent("host: {files: [{path: /a, mode: 644, content: {ssm: /a}}]}"), "always 0600"},
		{'a', agent("host: {units: [{name: kubelet.service}]}"), "add a drop-in"},
		{'a', agent("host: {sysctls: {../a: 1}}"), "not a sysctl's name"},
		{'a', agent("registries: {docker.io: {auth: {username: a}}}"), "both a username and a password"},
		{'x', node("cluster: {name: {{ name }}}"), "template"},
		{'x', node("cluster: {name: !Ref Cluster}"), "YAML tag"},
		{'x', node("cluster: {certificateAuthority: dGVzdAo=}"), "not a certificate"},
		{'x', node("cluster: {cidr: 10.100.0.0}"), "not a CIDR"},
		{'x', node("cluster: {cidr: 10.100.0.0/29}"), "too small"},
		{'x', node("cluster: {enableOutpost: true}"), "spec.cluster.id: is missing"},
		{'x', node("kubelet: {flags: --v=2}"), "wants a list"},
		{'x', node("kubelet:\n  flags:\n  - --a\n %{ if b }"), "1.yaml:7: is not valid YAML"},
		{'x', strings.Replace(node("{}"), "v1alpha1", "v1", 1), "must be node.eks.aws/v1alpha1"},
		{'x', strings.Replace(node("{}"), "NodeConfig", "nodeconfig", 1), `1.yaml:2: kind: must be NodeConfig or AgentConfig; did you mean "NodeConfig"`},
		{'x', strings.ReplaceAll(node("kubelet: {}"), ": ", ":\u00a0"), "no-break spaces"},
		{'a', strings.ReplaceAll(node("kubelet: {}"), "  ", "\u00a0\u00a0"), "no-break spaces"},
		{'x', "```yaml\n" + node("{}") + "```", "Markdown fence"},
		{'x', "{\n// a\n\"kind\": \"NodeConfig\"}", `not "//"`},
		{'x', "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig", "nodeward-launch userdata"},
		{'x', "yum install -y jq", `start a script with "#!"`},
		{'x', agent("sources: [https://example.com/a]"), "wants s3://"},
		{'x', agent("host: {volumes: [{device: xvdi, path: /a}, {device: /dev/xvdi, path: /b}]}"), "both /a and /b"},
	} {
		got := loadSpecs(t, kubelet134, c.text)
		if verdict(got) != c.verdict || !strings.Contains(fmt.Sprint(got.Faults.Err()), c.message) {
			t.Errorf("%s\nwant %c and %q, got %c: %v", c.text, c.verdict, c.message, verdict(got), got.Faults.Err())
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string {
		return node("{}") + "metadata: " + strings.Repeat("[", depth) + strings.Repeat("]", depth)
	}
	laughs := node("{}") + "metadata:\n  a0: &a0 [x]\n"
	for i := range 30 {
		laughs += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	profiles := ""
	for i := range config.MaxProfiles + 1 {
		profiles += fmt.Sprintf("p%d: {}, ", i)
	}
	const list = "[0,1,2,3,4,5,6,7,8,9]"
	equal(t, loadSpecs(t, kubelet134, nested(shape.MaxDepth)).Faults.Err(), nil)
	for text, want := range map[string]string{
		nested(shape.MaxDepth + 1):       "limit of 64 levels",
		nested(10_001):                   "exceeded max depth",
		laughs:                           "aliases that expand past the limit",
		node("{}") + "metadata: &a [*a]": "limit",
		agent("tags: {profiles: {" + profiles + "}}"):                                                        "limit of 64 profiles",
		node("kubelet: {maxPodsExpression: '" + strings.Repeat("1+", 3000) + "1'}"):                          "limit of 4096 bytes",
		node("kubelet: {maxPodsExpression: 'size(" + strings.Repeat(list+".map(a, ", 6) + "1)))))))" + "'}"): "cost limit",
	} {
		if got := fmt.Sprint(loadSpecs(t, kubelet134, text).Faults.Err()); !strings.Contains(got, want) {
			t.Errorf("got %.200s; want %q", got, want)
		}
	}
}
