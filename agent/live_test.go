package agent_test

import (
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent"
	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/test/fakecloud"
)

func TestAnHourOfFailedPollsChangesNothing(t *testing.T) {
	simulate(t, func(n *node) {
		n.cloud.Objects["b/pool.yaml"] = []byte(maxPods(20))
		n.cloud.Default.Tags["nodeward:label:team"], n.cloud.Default.Tags["nodeward:profile"] = "ml", "small"
		n.write(dropIn, agentConfig("sources: ['s3://b/pool.yaml'], tags: {profiles: {small: {kubelet: {config: {podPidsLimit: 777}}}}}"))
		n.boot()
		n.wantLoaded(resource.Kubelet, "777")
		for _, op := range []string{"imds:meta-data", "imds:user-data", "s3:", "ec2:"} {
			n.cloud.Inject(fakecloud.Fault{Op: op, Status: 500})
		}
		n.wait(30 * time.Minute)
		n.start()
		n.wait(30 * time.Minute)
		n.wantRestarts(0, 0)
		n.want(api.Degraded, "Generation:1")
		if labels, _, _ := n.around.Labels(n.Context()); labels["tags.nodeward.dev/team"] != "ml" {
			n.Errorf("the labels are %v", labels)
		}
	})
}

func TestASharedChangeWaitsForItsTurn(t *testing.T) {
	simulate(t, func(n *node) {
		n.cloud.Objects["b/pool.yaml"] = []byte(maxPods(20))
		n.write(dropIn, agentConfig("sources: ['s3://b/pool.yaml'], restarts: {spread: 10h}"))
		n.boot()
		turn := agent.Spread(n.cloud.Default.ID, config.Config{Agent: config.AgentSpec{Restarts: config.Restarts{Spread: new(config.Duration(10 * time.Hour))}}})
		n.cloud.Update(func() { n.cloud.Objects["b/pool.yaml"] = []byte(maxPods(30)) })
		n.wait(2 * time.Minute)
		n.want(api.Ready, "turn")
		if left := time.Until(n.status().Change.At); left > turn || left < turn-2*time.Minute {
			n.Errorf("its turn is in %v, want about %v", left, turn)
		}
		n.wantRestarts(0, 0)
		n.cloud.Update(func() { n.cloud.Objects["b/pool.yaml"] = []byte(maxPods(30) + agentConfig("")) })
		n.write(dropIn, agentConfig("sources: ['s3://b/pool.yaml'], restarts: {spread: 3m}"))
		n.wait(time.Minute)
		n.wantRestarts(0, 1) // A change of the node's own takes it along.
		n.cloud.Update(func() { n.cloud.Objects["b/pool.yaml"] = []byte(maxPods(40)) })
		n.wait(5 * time.Minute)
		n.wantRestarts(0, 1)
		n.wantLoaded(resource.Kubelet, `"maxPods": 40`)
	})
}

func TestAChangeThatWasNotToBlameIsTriedAgain(t *testing.T) {
	simulate(t, func(n *node) {
		n.boot()
		n.around.with(func() { n.around.apiDown = true })
		n.write(dropIn, maxPods(20))
		n.wait(5 * time.Minute)
		n.want(api.Degraded, "rolled back", "connection refused")
		n.wantRestarts(0, 2)
		n.around.with(func() { n.around.apiDown = false })
		n.wait(10 * time.Minute)
		n.want(api.Ready)
		n.wantLoaded(resource.Kubelet, `"maxPods": 20`)
	})
}

func TestAnAbsentAPIServerRestartsNothingAndBlocksNoChange(t *testing.T) {
	simulate(t, func(n *node) {
		n.boot()
		n.around.with(func() { n.around.apiDown = true })
		n.wait(20 * time.Minute)
		n.want(api.Degraded, "api-server")
		n.wantRestarts(0, 0)
		n.write(dropIn, maxPods(20))
		n.wait(time.Minute)
		n.want(api.Degraded, "Generation:2")
	})
}

func TestAHangIsRestartedWithinABudgetThatOutlivesTheAgent(t *testing.T) {
	simulate(t, func(n *node) {
		n.boot()
		freeze := func() { n.manager.with(func() { n.manager.units[resource.Kubelet].frozen = true }) }
		freeze()
		n.wait(40 * time.Second)
		n.wantRestarts(0, 1)
		n.want(api.Ready)
		for minute := range 50 {
			if freeze(); minute%10 == 0 {
				n.start()
			}
			n.wait(time.Minute)
		}
		n.wantRestarts(0, 4)
		n.want(api.Failed, "no answer")
		n.wait(15 * time.Minute)
		n.wantRestarts(0, 1)
	})
}

func TestAHungDaemonIsFailedUntilItsNextRunAnswers(t *testing.T) {
	simulate(t, func(n *node) {
		n.boot()
		n.manager.with(func() { n.manager.units[resource.Kubelet].frozen, n.manager.freezes = true, true })
		n.wait(45 * time.Second)
		n.wantRestarts(0, 1)
		n.want(api.Failed, "no answer")
		n.manager.with(func() { n.manager.units[resource.Kubelet].frozen = false })
		n.wait(10 * time.Second)
		n.want(api.Ready)
	})
}

func TestAWriterThatAlsoRestartsCausesNoStorm(t *testing.T) {
	simulate(t, func(n *node) {
		n.write(dropIn, maxPods(20))
		n.boot()
		for range 120 {
			if n.read(kubeletDropIn) != `{"maxPods": 99}` {
				n.write(kubeletDropIn, `{"maxPods": 99}`)
				n.manager.with(func() { n.manager.start(resource.Kubelet) })
			}
			n.wait(10 * time.Second)
		}
		n.want(api.Degraded, "contested")
		n.wantRestarts(0, 5)
	})
}

func TestAPauseHoldsEverythingAndEnds(t *testing.T) {
	simulate(t, func(n *node) {
		n.boot()
		_, err := n.Pause(n.Context(), api.Pause{Duration: 10 * time.Minute})
		n.must(err)
		n.write(containerdTOML, "broken [")
		n.write(dropIn, maxPods(20))
		n.manager.with(func() { n.manager.units[resource.Kubelet].frozen = true })
		n.wait(4 * time.Minute)
		n.start()
		n.wait(5 * time.Minute)
		if n.wantRestarts(0, 0); n.read(containerdTOML) != "broken [" {
			n.Error("a file was repaired")
		}
		n.wait(3 * time.Minute)
		n.want(api.Ready, "Drift:[]")
		n.wantLoaded(resource.Kubelet, `"maxPods": 20`)
	})
}

func TestAtRest(t *testing.T) {
	simulate(t, func(n *node) {
		n.boot()
		stamp := func() string { return n.read("/var/lib/nodeward/state.json") + n.read("/run/nodeward/boot.json") }
		before, requests, said := stamp(), n.cloud.Count(""), n.timesSaid("condition")
		n.wait(20 * time.Minute)
		if rate := float64(n.cloud.Count("")-requests) / 1200; rate > 1 || stamp() != before || n.timesSaid("condition") != said {
			n.Errorf("%.2f requests a second; the state changed: %v; said %q", rate, stamp() != before, n.around.said)
		}
		if fed := n.timesSaid("WATCHDOG=1"); fed < 21*6 {
			n.Errorf("the watchdog was fed %d times in 21 minutes", fed)
		}
	})
}

func TestASharedChangeIsSpreadFromWhenItCouldBegin(t *testing.T) {
	for name, obstacle := range map[string]string{
		"a refused change": nodeConfig("kubelet: {cofnig: {}}"),
		"an SSM outage":    maxPods(40) + agentConfig("host: {files: [{path: /etc/token, mode: '0600', content: {ssm: /token}}]}"),
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(n *node) {
				publish := func(content string, wait time.Duration) {
					n.cloud.Update(func() { n.cloud.Objects["b/pool.yaml"] = []byte(content) })
					n.wait(wait)
				}
				publish(maxPods(20), 0)
				n.cloud.Inject(fakecloud.Fault{Op: "ssm:", Status: 500})
				n.write(dropIn, agentConfig("sources: ['s3://b/pool.yaml'], restarts: {spread: 15m}"))
				n.boot()
				publish(maxPods(30), 2*time.Minute)
				n.want(api.Ready, "turn")
				publish(obstacle, time.Until(n.status().Change.At)+time.Minute)
				publish(maxPods(40), 2*time.Minute)
				n.wantRestarts(0, 0)
				n.want(api.Ready, "turn")
			})
		})
	}
}
