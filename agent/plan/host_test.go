package plan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
)

func TestSysctls(t *testing.T) {
	p := scene{agent: `
host:
  modules: [nf_conntrack]
  sysctls: {net/netfilter/nf_conntrack_max: "9", kernel.panic: "5", vm.max_map_count: "1", net.ipv4.ip_local_reserved_ports: "8080"}`}.build(t)
	p.warns("host.sysctls.kernel.panic is set aside")
	equal(t, "for the next boot", p.text("/etc/sysctl.d/99-nodeward.conf"), `kernel.keys.root_maxbytes = 25000000
kernel.keys.root_maxkeys = 1000000
kernel.panic = 10
kernel.panic_on_oops = 1
net.ipv4.ip_forward = 1
net.ipv4.ip_local_reserved_ports = 2703,9808,9809,10249,10250,10256,61678,61679,8080
net.netfilter.nf_conntrack_max = 9
vm.max_map_count = 1
vm.overcommit_memory = 1
vm.panic_on_oom = 0
`)
	own := all[resource.Sysctl](p)[6]
	equal(t, "the user's", fmt.Sprint(own.Name, own.Needs, own.Optional, own.Undo), "net.netfilter.nf_conntrack_max[module:nf_conntrack] true true")
	equal(t, "a default beside the user's value", all[resource.SysctlDefaults](p)[0].Values["vm.max_map_count"], "")

	p = scene{node: "kubelet: {config: {protectKernelDefaults: false}}", agent: `host: {sysctls: {net.ipv4.ip_forward: "0"}}`}.build(t)
	equal(t, "where kubelet sets its own", p.text("/etc/sysctl.d/99-nodeward.conf"), "net.ipv4.ip_forward = 0\n")
}

func TestEnvironment(t *testing.T) {
	p := scene{node: `
instance:
  environment:
    default: {NO_PROXY: "50%", HTTPS_PROXY: "http://me:secret@proxy:3128"}
    kubelet: {HTTPS_PROXY: "http://open:3128"}
    containerd: {A: b}
    systemd-networkd: {A: b}`}.build(t)
	const secret = "HTTPS_PROXY=\"http://me:secret@proxy:3128\"\n"
	for path, want := range map[string]string{
		"/etc/systemd/system.conf.d/environment.conf":               "[Manager]\nDefaultEnvironment=\"NO_PROXY=50%%\"\n",
		"/etc/systemd/system/service.d/environment.conf":            "[Service]\nEnvironmentFile=-/etc/nodeward/environment.d/default\n",
		"/etc/systemd/system/kubelet.service.d/environment.conf":    "[Service]\nEnvironment=\"HTTPS_PROXY=http://open:3128\"\n",
		"/etc/systemd/system/containerd.service.d/environment.conf": "[Service]\nEnvironment=\"A=b\"\nEnvironmentFile=-/etc/nodeward/environment.d/containerd.service\n",
		"/etc/nodeward/environment.d/default":                       secret,
		"/etc/nodeward/environment.d/containerd.service":            secret,
	} {
		equal(t, path, p.text(path), want)
		equal(t, path+" is private", p.file(path).Mode == 0o600, want == secret)
	}
	equal(t, "networkd is restarted by", p.file("/etc/systemd/system/systemd-networkd.service.d/environment.conf").Readers, nil)
}

func TestServices(t *testing.T) {
	p := scene{
		node:  "instance: {network: {nameservers: [10.0.0.2, 10.0.0.3], domains: [corp.example]}}",
		agent: `host: {ssmAgent: false, efa: true, ssh: {trustedUserCAKeys: ["ssh-ed25519 AAAA one", "ssh-rsa AAAA two"]}}`,
	}.build(t)
	for path, want := range map[string]string{
		"/run/systemd/resolved.conf.d/40-eks.conf":                      "[Resolve]\nDNS=10.0.0.2 10.0.0.3\nDomains=corp.example\n",
		"/etc/ssh/nodeward_user_ca.pub":                                 "ssh-ed25519 AAAA one\nssh-rsa AAAA two\n",
		"/etc/ssh/sshd_config.d/40-nodeward.conf":                       "TrustedUserCAKeys /etc/ssh/nodeward_user_ca.pub\n",
		"/etc/systemd/system/containerd.service.d/20-nodeward-efa.conf": "[Service]\nLimitMEMLOCK=infinity\n",
	} {
		equal(t, path, p.text(path), want)
	}
	ssm := all[resource.Unit](p)[0]
	equal(t, "the SSM agent", fmt.Sprint(ssm.Name, " off: ", ssm.Off), "amazon-ssm-agent.service off: true")
	equal(t, "EFA needs", all[resource.EFA](p)[0].Needs, []resource.ID{"module:efa"})
}

func TestLogindAllowsTheGracePeriod(t *testing.T) {
	const path = "/etc/systemd/logind.conf.d/zz-nodeward.conf"
	for settings, seconds := range map[string]int{
		"":                             150,
		"shutdownGracePeriod: 10m0.5s": 601,
		"shutdownGracePeriodByPodPriority: [{priority: 0, shutdownGracePeriodSeconds: 40}, {priority: 9, shutdownGracePeriodSeconds: 2}]": 42,
	} {
		p := scene{node: "kubelet: {config: {" + settings + "}}"}.build(t)
		equal(t, settings, p.text(path), fmt.Sprintf("[Login]\nInhibitDelayMaxSec=%d\n", seconds))
		equal(t, "it is checked", len(all[resource.ShutdownDelay](p)), 1)
	}
	p := scene{node: "kubelet: {config: {shutdownGracePeriod: 0s}}"}.build(t)
	equal(t, "with no grace period", p.has(path) || len(all[resource.ShutdownDelay](p)) > 0, false)
}

func TestLeftoversFollowTheFolders(t *testing.T) {
	l := all[resource.Leftovers](scene{node: "kubelet: {flags: [--root-dir=/data/k]}\n" + fragment(`state = "/run/c"`)}.build(t))[0]
	equal(t, "paths", append(l.Paths[:2:2], l.Tasks),
		[]string{"/data/k/cpu_manager_state", "/data/k/memory_manager_state", "/run/c/io.containerd.runtime.v2.task/k8s.io"})
}

func TestFilesUnitsAndHooks(t *testing.T) {
	s := scene{agent: `
host:
  files:
    - {path: /etc/plain, content: text, restart: [a.service]}
    - {path: /etc/sealed, content: {ssm: /sealed}}
    - {path: /etc/containerd/config.toml, content: mine}
  units: [{name: a.service, content: "[Service]"}, {name: b@.service, content: "[Service]"}, {name: b@1.service}]
hooks: {beforeStart: [one, two], afterReady: [three], timeout: 9s}`}
	p := s.build(t)
	equal(t, "units before the secret", all[resource.Unit](p), nil)
	equal(t, "hooks before the secret", len(all[resource.Hook](p)), 2)
	equal(t, "they wait for", all[resource.Hook](p)[0].Awaits, "the secret of the file /etc/sealed")

	s.edit = func(f *facts.Facts) { f.Lookups.Secrets = map[string]string{"ssm:/sealed": "inside\n"} }
	p = s.build(t)
	p.warns("/etc/containerd/config.toml is declared, but nodeward already writes it")
	equal(t, "plain", p.file("/etc/plain"), resource.File{Path: "/etc/plain", Content: []byte("text"), Mode: 0o644, Readers: []string{"a.service"}})
	equal(t, "sealed", p.file("/etc/sealed"), resource.File{Path: "/etc/sealed", Content: []byte("inside\n"), Mode: 0o600, Secret: true})
	var started []string
	for _, unit := range all[resource.Unit](p) {
		started = append(started, unit.Name)
	}
	equal(t, "started", started, []string{"a.service", "b@1.service"})

	hooks := all[resource.Hook](p)
	equal(t, "the second follows", hooks[1].Needs, []resource.ID{hooks[0].ID()})
	equal(t, "it holds containerd", slices.Contains(hooks[1].Blocks, resource.UnitID(resource.Containerd)), true)
	equal(t, "the last", hooks[2], resource.Hook{
		Order: resource.Order{Phase: resource.Join, Needs: []resource.ID{"unit:kubelet.service"}},
		Name:  "afterReady-1", Command: "three", Once: "afterReady0", Timeout: 9 * time.Second, Optional: true,
	})
}
