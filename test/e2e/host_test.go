package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// awkwardText has all that systemd's files give a meaning to.
const awkwardText = "100% %h $HOME ${A} \"q\" 'q' \\n \\ ` é ; #\n[Service]\nUser=nobody"

const hostSpec = `
node:
  labels: {example.com/zone: <zone>}
  taints: ["dedicated=ml:NoSchedule"]
  podNetwork: custom-networking
host:
  files:
    - {path: /etc/app/ssm, content: {ssm: /nodes/host}}
    - {path: /etc/app/kms, content: {kms: %s}}
    - {path: /etc/app/file, content: {file: /root/secret}}
    - {path: /etc/app/plain, content: plain, mode: "0755"}
hooks:
  beforeStart:
    - sleep 0.2; test -s /etc/app/ssm; echo -n "first " >>/var/hooks; echo said aloud
    - echo -n "$(systemctl is-active kubelet) " >>/var/hooks
  afterReady:
    - echo -n "$(systemctl is-active kubelet). " >>/var/hooks`

// TestHost follows one node, whose daemons nothing may restart before its reboot.
func TestHost(t *testing.T) {
	t.Parallel()
	bed.Shared(t).Cloud.PutParameter("/nodes/host", "s3cret of SSM")
	n := bed.Join(t, bed.AgentConfig(fmt.Sprintf(hostSpec, fakecloud.Encrypt("s3cret of KMS"))),
		bed.NodeConfig(fmt.Sprintf("instance: {environment: {default: {ALL: %q, ALL_TOKEN: %q, OWN_TOKEN: all}, kubelet: {OWN: %[1]q, OWN_TOKEN: own}}}",
			awkwardText, "s3cret "+awkwardText)),
		bed.Bake("umask 077; printf 's3cret of a file' >/root/secret"),
		// Debian's unattended-upgrades has this file, which beats kubelet's own.
		bed.File("/usr/lib/systemd/logind.conf.d/unattended-upgrades-logind-maxdelay.conf", "[Login]\nInhibitDelayMaxSec=30\n"),
		bed.File("/etc/systemd/system/nodeward.service.d/late.conf", "[Unit]\nWants=systemd-logind.service\nAfter=systemd-logind.service\n"))
	n.WaitState(t, "ready")
	daemons := n.Undisturbed(t, "containerd", "kubelet")
	const dropIn = "/etc/eks/nodeadm.d/live.yaml"
	step := func(name string, run func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			run(t)
			n.WaitState(t, "ready")
			daemons(t)
		})
	}

	step("node", func(t *testing.T) {
		node := n.WaitReady(t)
		got := fmt.Sprint(node.Labels["example.com/zone"], " ", node.Status.Capacity.Pods(), " ", node.Spec.Taints)
		if !strings.HasPrefix(got, "us-west-2a 44 ") || !strings.Contains(got, "dedicated ml NoSchedule") {
			t.Errorf("zone, pods and taints: %s", got)
		}
	})
	step("secrets", func(t *testing.T) {
		n.Expect(t, "cd /etc/app; for f in *; do echo $(stat -c %a $f) $(cat $f); done", "600 s3cret of a file\n600 s3cret of KMS\n755 plain\n600 s3cret of SSM")
		wantHidden(t, n, "s3cret")
	})
	step("environment", func(t *testing.T) {
		shared := []string{"ALL=" + awkwardText, "ALL_TOKEN=s3cret " + awkwardText}
		for unit, own := range map[string][]string{"containerd": {"OWN_TOKEN=all"}, "kubelet": {"OWN_TOKEN=own", "OWN=" + awkwardText}} {
			got := strings.Split(n.ReadFile(t, fmt.Sprintf("/proc/%d/environ", n.PID(t, unit))), "\x00")
			for _, want := range append(own, shared...) {
				if !slices.Contains(got, want) {
					t.Errorf("%s lacks %q in %q", unit, want, got)
				}
			}
		}
	})
	step("logind", func(t *testing.T) {
		n.Expect(t, "busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager InhibitDelayMaxUSec", "t 150000000")
		n.Until(t, "systemd-inhibit --list | grep 'kubelet.*shutdown.*delay'")
	})
	step("hooks", func(t *testing.T) {
		n.Run(t, "systemctl restart nodeward; nodeward reconcile")
		n.Expect(t, "cat /var/hooks", "first inactive active.")
		n.Expect(t, "journalctl --sync; journalctl -o cat -u nodeward-hook-beforeStart-1 | grep -c 'said aloud'", "1")
	})
	step("what leaves the plan is taken back", func(t *testing.T) {
		const show = "echo $(cat /proc/sys/net/core/somaxconn) $(systemctl is-active app) $(ls /etc/systemd/system/multi-user.target.wants | grep app.service)"
		before := n.Run(t, show)
		n.WriteFile(t, dropIn, bed.AgentConfigDocument(`
host:
  sysctls: {net.core.somaxconn: "0x1234"}
  units: [{name: app.service, content: "[Service]\nExecStart=sleep inf\n[Install]\nWantedBy=multi-user.target"}]`))
		n.Until(t, "test \"$("+show+")\" = '4660 active app.service'")
		n.WaitState(t, "ready")
		n.Run(t, "rm "+dropIn)
		n.Until(t, "now=$("+show+"); echo $now; test \"$now\" = "+bed.Quote(before))
	})
	t.Run("a policy changes at the next boot", func(t *testing.T) {
		n.WriteFile(t, dropIn, bed.NodeConfigDocument("kubelet: {config: {cpuManagerPolicy: static}}"))
		n.Until(t, "(nodeward status || true) | grep cpuManagerPolicy")
		n.Run(t, `grep '"policyName":"none"' /var/lib/kubelet/cpu_manager_state`)
		daemons(t)
		n.PowerCut(t)
		n.Start(t)
		n.WaitReady(t)
		n.WaitState(t, "ready")
		n.Run(t, `grep '"policyName":"static"' /var/lib/kubelet/cpu_manager_state`)
		n.Until(t, "grep -x 'first inactive active. first inactive active. ' /var/hooks")
		n.Expect(t, "systemctl show --value -p NRestarts kubelet", "0")
	})
}

// TestHostFaults boots a node on which all that the user asked of the host goes wrong.
func TestHostFaults(t *testing.T) {
	t.Parallel()
	impatient := bed.File("/etc/systemd/logind.conf.d/zzz.conf", "[Login]\nInhibitDelayMaxSec=5\n")
	n := bed.Container(t, bed.Installed(), impatient, bed.AgentConfig(`
host:
  sysctls: {net.core.nonsense: "1"}
  modules: [nonsense]
  files: [{path: /etc/lost, content: {ssm: /nodes/none}}, {path: /proc/lost, content: text}]
  units: [{name: none.service}]
hooks:
  timeout: 2s
  beforeStart: [test -e /run/go || cat /run/go]
  afterReady: [sleep 4321, sleep 4322]`))
	n.Until(t, "(nodeward status || true) | grep 'beforeStart-1.*/run/go: No such file'")
	n.Run(t, "if systemctl is-active kubelet; then false; fi; touch /run/go")
	n.WaitReady(t)
	n.WaitState(t, "degraded", "no sysctl net.core.nonsense", "module nonsense", "/etc/lost is left out", "/proc/lost", "none.service",
		"afterReady-1, which may take 2s", "afterReady-2", "logind allows 5 s")
	n.Expect(t, "cat /proc/*/cmdline 2>/dev/null | grep -ac 'sleep.432[12]' || true", "0")
}

// TestHostKernel has what a container cannot show.
func TestHostKernel(t *testing.T) {
	bed.Soak(t)
	n := bed.Machine(t, bed.Installed(), bed.AgentConfig(`
host:
  cgroups: v2
  efa: true
  modules: [ip_vs]
  sysctls: {net.ipv4.vs.conntrack: "1", vm.swappiness: "7"}`))
	n.WaitReady(t)
	n.WaitState(t, "degraded", "has no EFA")
	n.WaitLabel(t, "nodeward.dev/cgroups", "v2")
	n.Expect(t, "cd /proc/sys; echo $(cat net/ipv4/vs/conntrack vm/swappiness vm/max_map_count kernel/panic net/ipv4/ip_forward)", "1 7 524288 10 1")
	n.Expect(t, "systemctl show --value -p LimitMEMLOCK containerd", "infinity")

	n.Update(func(instance *fakecloud.Instance) { instance.UserData = []byte(n.Cluster.NodeConfig()) })
	n.StopAndStart(t)
	n.WaitReady(t)
	n.WaitState(t, "ready")
	n.Expect(t, "cat /proc/sys/vm/swappiness", "60")
}
