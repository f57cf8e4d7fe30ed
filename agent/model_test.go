package agent_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/resource"
)

// settings are the config that the model varies, one field for each way in which
// a change can take effect.
type settings struct {
	pods, downloads int // restart kubelet, and containerd
	label, file     int // restart nothing; the file is absent at zero
	policy          string
	misspelt        bool
}

func (s settings) String() string {
	agentSpec := fmt.Sprintf("node: {labels: {example.com/n: v%d}}", s.label)
	if s.file != 0 {
		agentSpec += fmt.Sprintf(", host: {files: [{path: /etc/example.conf, content: v%d}]}", s.file)
	}
	if s.misspelt {
		agentSpec += ", hots: {}"
	}
	return agentConfig(agentSpec) + nodeConfig(fmt.Sprintf(`kubelet: {config: {maxPods: %d, cpuManagerPolicy: %s}}, containerd: {config: `+
		`"[plugins.'io.containerd.cri.v1.images']\nmax_concurrent_downloads = %d"}`, s.pods, s.policy, s.downloads))
}

// model is what a node should come to, worked out with none of the agent's code.
type model struct {
	*node
	random *rand.Rand
	// asked is in the drop-in, good is in effect, and rejected is not to be tried again.
	asked, good, rejected settings
	// containerd and kubelet are the restarts that are called for.
	containerd, kubelet int
}

// TestModel checks that after any changes, drift, kills and power cuts, the machine
// runs the last good config, with no restart that was not called for.
func TestModel(t *testing.T) {
	seeds := uint64(6)
	if os.Getenv("NODEWARD_SOAK") != "" {
		seeds = 150
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			simulate(t, func(n *node) {
				first := settings{pods: 20, downloads: 3, policy: "none"}
				m := &model{node: n, random: rand.New(rand.NewPCG(seed, 0)), asked: first, good: first}
				n.write(dropIn, first.String())
				n.boot()
				for range 15 {
					m.round()
				}
			})
		})
	}
}

func pick[T any](m *model, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func (m *model) round() {
	event := pick(m, m.change, m.change, m.change, m.drift, m.driftAndRestart, m.crashKubelet, m.powerCut)
	kill := pick(m, func() {}, m.killAtALine, m.killInTime)
	event()
	kill()
	m.wait(130 * time.Second) // So that no file is ever contested.
	m.check()
}

func (m *model) change() {
	s := m.good
	s.misspelt = false
	for range 1 + m.random.IntN(3) { // A burst is one change.
		pick(m,
			func() { s.pods = pick(m, 13, 14, 20, 30, 40) },
			func() { s.downloads = pick(m, 13, 3, 4, 5) },
			func() { s.label = m.random.IntN(3) },
			func() { s.file = m.random.IntN(3) },
			func() { s.policy = pick(m, "none", "static") },
			func() { s.misspelt = m.random.IntN(3) == 0 },
		)()
		m.write(dropIn, s.String())
		m.wait(50 * time.Millisecond)
	}
	m.Logf("=== change to %#v", s)
	m.asked = s
	if s.misspelt && !m.good.misspelt || s == m.rejected {
		return
	}
	times := func(changed bool, n int) int { return map[bool]int{true: n}[changed] }
	switch containerd, kubelet := s.downloads != m.good.downloads, s.pods != m.good.pods; {
	case s.downloads == 13: // kubelet is not restarted on a containerd that has failed.
		m.containerd, m.rejected = 2, s
	case s.pods == 13 || s.pods == 14:
		m.containerd, m.kubelet, m.rejected = times(containerd, 2), 2, s
	default:
		m.containerd, m.kubelet, m.rejected = times(containerd, 1), times(kubelet, 1), settings{}
		s.policy = m.good.policy
		m.good = s
	}
}

func (m *model) drift() {
	path := pick(m, kubeletConfig, kubeletDropIn, containerdTOML, "/etc/eks/kubelet/environment")
	m.Logf("=== drift in %s", path)
	m.must(pick(m,
		func() error { return os.WriteFile(m.disk+path, []byte("} broken ["), 0o644) },
		func() error { return os.Remove(m.disk + path) },
		func() error { return os.Chmod(m.disk+path, 0o777) },
	)())
	if pick(m, true, true, false) { // Some events are lost.
		m.FileChanged(path)
	}
}

// driftAndRestart has kubelet load an edit before it can be repaired.
func (m *model) driftAndRestart() {
	m.Logf("=== an edit, and a restart by hand")
	m.must(os.WriteFile(m.disk+kubeletDropIn, []byte(`{"maxPods": 99}`), 0o644))
	if pick(m, true, false) {
		m.FileChanged(kubeletDropIn)
	}
	m.manager.with(func() { m.manager.start(resource.Kubelet) })
	m.kubelet = 1
}

func (m *model) crashKubelet() {
	m.Logf("=== kubelet crashes")
	m.manager.with(func() { m.manager.crash(resource.Kubelet) })
}

// powerCut lets in what waited for a boot, and what a boot forgives.
func (m *model) powerCut() {
	m.Logf("=== power cut")
	s := m.asked
	if s.pods == 14 || s.misspelt { // A boot asks only that kubelet comes up, and forgives the key.
		s = m.good
		m.write(dropIn, s.String())
	}
	if m.asked = s; s.downloads != 13 && s.pods != 13 {
		m.good, m.rejected = s, settings{}
	}
	m.boot()
}

func (m *model) killAtALine() {
	m.fuse.Store(1 + m.random.Int64N(8))
	m.wait(20 * time.Second)
	if m.fuse.Swap(0) <= 0 {
		m.Logf("=== was killed")
		m.start()
	}
}

func (m *model) killInTime() {
	m.wait(time.Duration(m.random.ExpFloat64() * float64(pick(m, 300*time.Millisecond, 8*time.Second))))
	m.Logf("=== kill")
	m.kill()
	m.wait(time.Second)
	m.start()
}

func (m *model) check() {
	// While the agent is dead, systemd may make a restart for it.
	if containerd, kubelet, reloads := m.restarts(); containerd > m.containerd || kubelet > m.kubelet || reloads > 0 {
		m.Fatalf("%d restarts of containerd, %d of kubelet and %d reloads; want at most %d, %d and none", containerd, kubelet, reloads, m.containerd, m.kubelet)
	}
	m.containerd, m.kubelet = 0, 0
	for unit, paths := range reads {
		var onDisk string
		for _, path := range paths {
			if info, err := os.Stat(m.disk + path); err != nil || info.Mode() != 0o644 {
				m.Fatalf("%s: %v, %v", path, info, err)
			}
			onDisk += m.read(path)
		}
		if onDisk != m.loaded(unit) {
			m.Fatalf("%s runs with\n%s\nbut its files hold\n%s", unit, m.loaded(unit), onDisk)
		}
	}
	m.wantLoaded(resource.Kubelet, fmt.Sprintf(`"maxPods": %d`, m.good.pods))
	m.wantLoaded(resource.Kubelet, fmt.Sprintf(`"cpuManagerPolicy": %q`, m.good.policy))
	m.wantLoaded(resource.Containerd, fmt.Sprint("max_concurrent_downloads = ", m.good.downloads))
	if got, want := m.read("/etc/example.conf"), strings.TrimPrefix(fmt.Sprint("v", m.good.file), "v0"); got != want {
		m.Fatalf("the user's file holds %q, want %q", got, want)
	}
	if labels, _, _ := m.around.Labels(m.Context()); labels["example.com/n"] != fmt.Sprint("v", m.good.label) {
		m.Fatalf("the labels are %v, want v%d", labels, m.good.label)
	}
	switch {
	case m.asked.misspelt:
		m.want(api.Degraded, "refused", "hots")
	case m.asked == m.rejected:
		m.want(api.Degraded, "rolled back", dropIn)
	case m.asked.policy != m.good.policy:
		m.want(api.Ready, "cpuManagerPolicy")
	default:
		m.want(api.Ready)
	}
}
