package install

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/state"
)

func TestRoundTrip(t *testing.T) {
	const libUnits = "/usr/lib/systemd/system/"
	usual := tree{
		"/usr/bin/nodeward": "our binary mode 755", "/usr/bin/nodeadm": "-> nodeward",
		libUnits + agentUnit: "ExecStart=/usr/bin/nodeward run", wantedDir + agentUnit: "-> " + libUnits + agentUnit,
		libUnits + "kubelet.service": kubelet.ArgsVariable, "/etc/eks/bootstrap.sh": "exec /usr/bin/nodeward bootstrap",
		adminUnits + nodeadmRun: "", "/etc/udev/rules.d/90-eks.rules": "",
	}
	for name, c := range map[string]struct{ before, after tree }{
		"Debian": {tree{"/etc/os-release": "-> ../usr/lib/os-release", "/usr/lib/os-release": "ID=debian\n"}, usual},
		"Ubuntu": {tree{"/etc/os-release": "ID=ubuntu\nID_LIKE=debian\n"}, usual},
		"Rocky":  {tree{"/etc/os-release": "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID=\"9.4\"\n"}, usual},
		"Flatcar": {tree{"/etc/os-release": "-> /usr/share/flatcar/os-release", "/usr/share/flatcar/os-release": "ID=flatcar\n"}, tree{
			"/opt/bin/nodeward": "our binary", "/opt/bin/nodeadm": "-> nodeward", "/usr/bin/nodeward": "", libUnits + agentUnit: "",
			adminUnits + agentUnit: "ExecStart=/opt/bin/nodeward run", adminUnits + "kubelet.service": "ExecStart=/opt/bin/kubelet",
			"/etc/modules-load.d/nodeward.conf": "overlay", "/etc/eks/bootstrap.sh": "exec /opt/bin/nodeward bootstrap",
		}},
		"EKS": {eksImage, tree{
			"/usr/bin/nodeadm": "-> nodeward", "/usr/bin/nodeadm.before-nodeward": "AWS's binary",
			"/etc/udev/rules.d/90-eks.rules": "-> /dev/null", adminUnits + "udev-net-manager@.service": "-> /dev/null",
			adminUnits + nodeadmRun: "nodeward status --wait", adminUnits + "nodeadm-boot-hook.service": "ExecStart=true",
			libUnits + "kubelet.service": "",
		}},
		"Kubernetes' own kubelet package": {tree{libUnits + "kubelet.service": "ExecStart=/usr/bin/kubelet\n"}, tree{
			libUnits + "kubelet.service": "ExecStart=/usr/bin/kubelet\n", "/usr/local/lib/systemd/system/kubelet.service": kubelet.ArgsVariable,
		}},
		"nodeadm masked": {tree{adminUnits + nodeadmRun: "-> /dev/null"}, tree{adminUnits + nodeadmRun: "-> /dev/null"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			i := newImage(t, c.before)
			before := i.read(t)
			settings := Settings{Sources: []string{"s3://fleet/pool.yaml"}, Env: []string{"A=b"}}
			dry := i.target()
			dry.DryRun = true
			foretold, err := i.try(t, dry, settings)
			check(t, err)
			i.wantJust(t, before)

			if told := i.install(t, settings); !strings.HasPrefix(foretold, told) {
				t.Errorf("the dry run said\n%sand the real one\n%s", foretold, told)
			}
			i.want(t, c.after)
			if told := i.install(t, settings); told != "Nothing to do.\n" {
				t.Errorf("a second install:\n%s", told)
			}
			installed := i.read(t)
			check(t, Uninstall(t.Context(), dry))
			i.wantJust(t, installed)
			for range 2 {
				check(t, Uninstall(t.Context(), i.target()))
				i.wantJust(t, before)
			}
		})
	}
}

func TestNodeadmsFilesSurviveAnything(t *testing.T) {
	const script = "/etc/eks/bootstrap.sh"
	for name, meanwhile := range map[string]func(image){
		"a provisioner's sed": func(i image) { i.add(t, tree{script: "MAX_PODS=9\n" + i.read(t)[script]}) },
		"a kill half way":     func(i image) { check(t, os.Remove(string(i)+adminUnits+nodeadmRun)) },
	} {
		for _, again := range []bool{false, true} {
			t.Run(fmt.Sprint(name, again), func(t *testing.T) {
				i := newImage(t, eksImage)
				before := i.read(t)
				i.install(t, Settings{})
				if meanwhile(i); again {
					i.install(t, Settings{})
				}
				check(t, Uninstall(t.Context(), i.target()))
				i.wantJust(t, before)
			})
		}
	}
}

func TestUninstallLeavesSomeonesNewerFile(t *testing.T) {
	i := newImage(t, eksImage)
	i.install(t, Settings{})
	i.add(t, tree{"/usr/bin/nodeadm": "a newer nodeadm"})
	check(t, Uninstall(t.Context(), i.target()))
	i.want(t, tree{"/usr/bin/nodeadm": "a newer nodeadm", "/usr/bin/nodeadm.before-nodeward": "AWS's binary"})
}

func TestNoLinkLeadsOutOfTheImage(t *testing.T) {
	outside := newImage(t)
	i := newImage(t, tree{"/usr/bin": "-> " + string(outside)})
	i.install(t, Settings{})
	outside.wantJust(t, nil)
	i.want(t, tree{string(outside) + "/nodeward": "our binary"})
}

func TestAnUpgradeLeavesADisabledAgentSo(t *testing.T) {
	i := newImage(t, tree{packageFolder + "/alerts.yaml": "rules", "/usr/bin/nodeward": "the package's"})
	scriptlet := i.target()
	scriptlet.FromPackage = true
	_, err := i.try(t, scriptlet, Settings{})
	check(t, err)
	check(t, os.Remove(string(i)+wantedDir+agentUnit))
	_, err = i.try(t, scriptlet, Settings{})
	check(t, err)
	i.want(t, tree{wantedDir + agentUnit: "", "/usr/bin/nodeward": "the package's"})
}

func TestGivingBackANodeTellsNodeadmOfTheCNIsCards(t *testing.T) {
	const verdicts = "/etc/eks/nodeadm/udev-net-manager/i-1/"
	node := tree{"/var/lib/kubelet/kubeconfig": "command: /usr/bin/nodeward\n"}
	for _, card := range []string{"a", "b", "c"} {
		node["/sys/bus/pci/devices/"+card+"/net/en"+card+"/address"], node["/sys/class/net/en"+card+"/address"] = card, card
	}
	i := newImage(t, eksImage, node)
	store, err := state.Open(string(i))
	check(t, err)
	store.State.Facts.Instance.ID = "i-1"
	store.State.Facts.Links = facts.Links{Primary: facts.Link{MAC: "a"}, Secondary: []facts.Link{{MAC: "b"}}}
	check(t, store.Save())
	i.install(t, Settings{Env: []string{"A=b"}})
	check(t, Uninstall(t.Context(), i.target()))
	i.want(t, tree{
		verdicts + "ena": "", verdicts + "enb": "", verdicts + "enc": "cni", "/usr/bin/nodeadm": "AWS's binary",
		"/usr/bin/nodeward": "our binary", EnvironmentFile: "A=", sweeper: "r! /usr/bin/nodeward\n",
	})
	i.install(t, Settings{})
	i.want(t, tree{sweeper: ""})
}

func BenchmarkInstallAndUninstall(b *testing.B) {
	i := newImage(b, eksImage)
	for b.Loop() {
		check(b, Install(b.Context(), i.target(), Settings{Program: "/proc/self/exe"}))
		check(b, Uninstall(b.Context(), i.target()))
	}
}
