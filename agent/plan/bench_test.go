package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/plan"
)

// large returns a scene that uses every topic, with n of all that can be listed.
func large(n int) scene {
	each := func(pattern string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = strings.ReplaceAll(pattern, "#", fmt.Sprint(i))
		}
		return strings.Join(items, ", ")
	}
	runtimes := each(`r# = {runtime_type = "io.containerd.runc.v2"}`)
	mirrors := each(`"inline#.example.com" = {endpoint = ["https://m#.example.com"]}`)
	return scene{
		node: `
kubelet: {maxPodsExpression: "max_pods - 1", flags: [--v=3], config: {systemReserved: {cpu: 100m}}}
instance: {environment: {default: {` + each(`A#: "b#", TOKEN#: "c#"`) + `}, ` + each(`s#: {A: b}`) + `}}
containerd:
  config: |
    [plugins."io.containerd.grpc.v1.cri"]
    containerd.runtimes = {` + runtimes + `}
    registry.mirrors = {` + mirrors + `}`,
		agent: `
node: {labels: {` + each(`example.com/l#: <zone>`) + `}, taints: [` + each(`"t#:NoSchedule"`) + `]}
registries: {` + each(`r#.example.com: {mirrors: ["https://c#.example.com"], auth: {username: u, password: p#}}`) + `}
hooks: {beforeStart: [` + each(`"echo #"`) + `], afterReady: [` + each(`"echo #"`) + `]}
host:
  cgroups: v2
  sysctls: {` + each(`net.ipv4.conf.eth#.rp_filter: "2"`) + `}
  modules: [ip_vs, nf_conntrack]
  files: [` + each(`{path: /etc/f#, content: text}`) + `]
  units: [` + each(`{name: u#.service, content: "[Service]"}`) + `]`,
	}
}

func BenchmarkBuild(b *testing.B) {
	for _, c := range []struct {
		name string
		scene
	}{{"default", scene{}}, {"10-of-each", large(10)}, {"100-of-each", large(100)}} {
		b.Run(c.name, func(b *testing.B) {
			cfg, f := c.load(b)
			for b.Loop() {
				if _, err := plan.Build(cfg, f); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
