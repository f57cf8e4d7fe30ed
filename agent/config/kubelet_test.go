package config_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/kubeletrules"
)

// The end-to-end tests hold the same table to a real kubelet.
func TestKubeletSettingsByRelease(t *testing.T) {
	for _, row := range table(t, "kubelet.tsv") {
		verdicts, message, spec := row[0], regexp.MustCompile(row[1]), "kubelet:\n  "+row[2]
		for i, want := range verdicts {
			got := loadSpecs(t, config.Options{Kubelet: config.Version{Major: 1, Minor: kubeletrules.Oldest + i}}, node(spec))
			if verdict(got) != want || want != 'y' && !message.MatchString(got.Faults.Err().Error()) {
				t.Errorf("%s\non 1.%d: want %c and %q, got %c: %v", row[2], kubeletrules.Oldest+i, want, message, verdict(got), got.Faults.Err())
			}
		}
		if got := loadSpecs(t, config.Options{}, node(spec)); (verdict(got) == 'y') != strings.Contains(verdicts, "y") {
			t.Errorf("%s\nwith no release given: got %v", row[2], got.Faults.Err())
		}
	}
}

func verdict(r config.Result) rune {
	switch {
	case len(r.Faults.Fatal()) > 0:
		return 'x'
	case len(r.Faults) > 0:
		return 'a'
	}
	return 'y'
}

func TestWhatIsSetAsideNeverReachesKubelet(t *testing.T) {
	got := loadSpecs(t, kubelet134, node(`kubelet:
  config: {featureGates: {NodeSwap: false, MemoryQoS: true, AppArmor: true}}
  flags: ["--feature-gates=Nonsense=true,QOSReserved=true", --feature-gates=AppArmor=true, --cloud-provider=aws, --v=2]`))
	equal(t, verdict(got), 'a')
	equal(t, got.Config.Node.Kubelet.Config, config.Tree{"featureGates": config.Tree{"MemoryQoS": true}})
	equal(t, got.Config.Node.Kubelet.Flags, []string{"--feature-gates=QOSReserved=true", "--v=2"})
}

func TestANewerKubeletGetsWhatTheTablesLack(t *testing.T) {
	got := loadSpecs(t, config.Options{Kubelet: config.Version{Major: 1, Minor: kubeletrules.Newest + 1}}, node(`kubelet:
  config: {brandNew: {a: 1}, featureGates: {BrandNew: true}}
  flags: [--brand-new=1]`))
	equal(t, verdict(got), 'a')
	equal(t, got.Config.Node.Kubelet.Config, config.Tree{"brandNew": config.Tree{"a": int64(1)}, "featureGates": config.Tree{"BrandNew": true}})
	equal(t, got.Config.Node.Kubelet.Flags, []string{"--brand-new=1"})
}

func TestATaintIsNeverSetAside(t *testing.T) {
	for _, document := range []string{
		node(`kubelet: {flags: ["--register-with-taints=a=b:NoSchedul"]}`),
		node(`kubelet: {flags: ["--register-with-taints=a=b"]}`),
		node(`kubelet: {flags: ["--register-with-taints=a:NoSchedule, b:NoSchedule"]}`),
		node(`kubelet: {flags: ["--register-with-taint=a:NoSchedule"]}`),
		node(`kubelet: {flags: ["register-with-taints=a:NoSchedule"]}`),
		node(`kubelet: {flags: ["--register-with-taints=${taints}"]}`),
		node(`kubelet: {flgas: ["--register-with-taints=a:NoSchedule"]}`),
		node(`kubelet: {flags: ["--register-with-taints=a:NoSchedule"], flags: [--v=2]}`),
		node(`kubelet: {config: {registerWithTaints: [{key: a, effect: NO_SCHEDULE}]}}`),
		node(`kubelet: {config: {registerWithTaint: [{key: a, effect: NoSchedule}]}}`),
		node(`kubelet: {config: {registerWithTaints: [{key: a, vaule: b, effect: NoSchedule}]}}`),
		node(`kubelet: {config: {registerWithTaints: ["a:NoSchedule"]}}`),
		agent(`node: {taint: ["a:NoExecute"]}`),
		agent(`taints: ["a:NoExecute"]`),
	} {
		if got := loadSpecs(t, kubelet134, document); verdict(got) != 'x' {
			t.Errorf("%s\nboots with the taints %q", document, got.Config.Agent.Node.Taints)
		}
	}
}

func TestLabelsAndTaintsUnite(t *testing.T) {
	got := loadSpecs(t, kubelet134,
		agent(`node: {labels: {a: first, zone: <zone>}, taints: ["t=first:NoSchedule"]}`),
		node(`kubelet: {flags: ["--node-labels a=second,empty=", "--register-with-taints=t=second:NoSchedule,t:NoExecute"]}`),
		node(`kubelet: {config: {registerWithTaints: [{key: u, effect: PreferNoSchedule}]}}`))
	equal(t, got.Faults.Err(), nil)
	equal(t, got.Config.Agent.Node.Labels, map[string]string{"a": "second", "empty": "", "zone": "<zone>"})
	equal(t, got.Config.Agent.Node.Taints, []string{"t=second:NoSchedule", "t:NoExecute", "u:PreferNoSchedule"})
}
