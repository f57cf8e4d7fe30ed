package agent_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// answer makes a request, and fails the test if the agent leaves it waiting.
func answer[Request any](n *node, method func(context.Context, Request) (string, error), r Request) error {
	n.Helper()
	ctx, cancel := context.WithTimeout(n.Context(), 3*time.Minute)
	defer cancel()
	_, err := method(ctx, r)
	if errors.Is(err, context.DeadlineExceeded) {
		n.Fatalf("%T has no answer: %v", r, err)
	}
	return err
}

func (n *node) wantError(err error, words string) {
	n.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		n.Fatalf("want an error with %q, have %v", words, err)
	}
}

// change applies a drop-in to a live node.
func (n *node) change(content string) {
	n.write(dropIn, content)
	n.wait(time.Minute)
}

func TestRequestsSayThatIMDSIsDown(t *testing.T) {
	simulate(t, func(n *node) {
		n.cloud.Inject(fakecloud.Fault{Op: "imds:meta-data", Status: 500})
		n.start()
		n.wantError(answer(n, n.Reconcile, api.Reconcile{}), "IMDS")
		n.wantError(answer(n, n.Rollback, api.Rollback{}), "IMDS")
	})
}

func TestReconcileReadsTagsBeforeTheNodeIsUp(t *testing.T) {
	simulate(t, func(n *node) {
		n.write(dropIn, maxPods(13)+agentConfig("tags: {profiles: {mended: {kubelet: {config: {maxPods: 20}}}}}"))
		n.boot()
		n.wantError(answer(n, n.Reconcile, api.Reconcile{}), "unlucky number")
		n.cloud.Update(func() { n.cloud.Default.Tags["nodeward:profile"] = "mended" })
		n.wait(2 * time.Minute)
		n.want(api.Ready)
	})
}

func TestAUnitThatIsStillStartingHoldsNothingUp(t *testing.T) {
	stuck := agentConfig("host: {units: [{name: " + stuckUnit + "}]}")
	for name, test := range map[string]func(*node){
		"readiness": func(n *node) { n.want(api.Ready) },
		"init":      func(n *node) { n.must(answer(n, n.Init, api.Init{})) },
		"reconcile": func(n *node) { n.must(answer(n, n.Reconcile, api.Reconcile{})) },
		"a change": func(n *node) {
			n.change(stuck + maxPods(20))
			n.want(api.Ready, "Generation:2")
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(n *node) {
				n.write(dropIn, stuck)
				n.boot()
				test(n)
			})
		})
	}
}

func TestAScriptMayAskForContainerdAlone(t *testing.T) {
	simulate(t, func(n *node) {
		n.withScript()
		n.start()
		n.wait(time.Second)
		n.must(answer(n, n.Init, api.Init{Daemons: []string{resource.Containerd}}))
		n.wait(time.Minute)
		n.wantLoaded(resource.Containerd, "version")
		if n.want(api.Waiting, "cloud-init"); n.loaded(resource.Kubelet) != "" {
			n.Fatal("kubelet runs before the script has ended")
		}
		n.must(answer(n, n.Init, api.Init{}))
		n.want(api.Ready)
	})
}

func TestAPausedAgentStillSaysThatADaemonIsDown(t *testing.T) {
	simulate(t, func(n *node) {
		n.boot()
		n.must(answer(n, n.Pause, api.Pause{Duration: time.Hour}))
		n.write(kubeletDropIn, "{"+killsKubelet+"}")
		n.manager.with(func() { n.manager.start(resource.Kubelet) })
		n.wait(time.Minute)
		n.want(api.Failed, "unlucky number")
		n.must(n.manager.Stop(n.Context(), resource.Kubelet))
		n.wait(time.Minute)
		n.want(api.Failed, "stopped by someone")
		n.wantError(answer(n, n.Init, api.Init{}), "kubelet")
		n.wantRestarts(0, 0)
	})
}

func TestARollbackSetsAsideWhatTheSourcesSayNow(t *testing.T) {
	for name, before := range map[string]func(*node){
		"after a change that is due for another try": func(n *node) {
			n.around.with(func() { n.around.apiDown = true })
			n.change(maxPods(40))
			n.wait(3 * time.Minute)
			n.around.with(func() { n.around.apiDown = false })
		},
		"while a drop-in is being read": func(n *node) { n.start() },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(n *node) {
				n.write(dropIn, maxPods(20))
				n.boot()
				n.change(maxPods(30))
				before(n)
				n.must(answer(n, n.Rollback, api.Rollback{}))
				n.wait(11 * time.Minute)
				n.wantLoaded(resource.Kubelet, `"maxPods": 20`)
			})
		})
	}
}

func TestANodeThatRunsWhatItsSourcesSayIsNotRolledBack(t *testing.T) {
	simulate(t, func(n *node) {
		n.boot()
		n.change(maxPods(30))
		for range 2 {
			n.must(answer(n, n.Rollback, api.Rollback{}))
		}
		n.wait(time.Minute)
		n.wantLoaded(resource.Kubelet, `"maxPods": 30`)
		n.want(api.Ready)
	})
}

func TestARetryHoldsBackWhatNeedsAnEmptyNode(t *testing.T) {
	simulate(t, func(n *node) {
		n.boot()
		n.stop()
		n.write(dropIn, nodeConfig("kubelet: {config: {maxPods: 13, cpuManagerPolicy: static}}"))
		n.boot()
		n.want(api.Degraded, "rolled back")
		go func() { _, _ = n.Reconcile(n.Context(), api.Reconcile{Retry: true}) }()
		n.wait(50 * time.Millisecond)
		if n.wantLoaded(resource.Kubelet, killsKubelet); strings.Contains(n.loaded(resource.Kubelet), "static") {
			n.Error("the CPU manager's policy changed on a live node")
		}
		n.wait(time.Minute)
	})
}

func TestAPauseOutlivesTheAgentForEveryResource(t *testing.T) {
	simulate(t, func(n *node) {
		const path = "/proc/sys/net/core/somaxconn"
		n.write(path, "128")
		n.write(dropIn, agentConfig("host: {sysctls: {net.core.somaxconn: '4096'}}"))
		n.boot()
		n.must(answer(n, n.Pause, api.Pause{Duration: time.Hour}))
		n.write(path, "1000")
		n.start()
		if n.wait(time.Minute); n.read(path) != "1000" {
			n.Fatal("a sysctl was put back during a pause")
		}
		n.must(answer(n, n.Pause, api.Pause{}))
		if value := strings.TrimSpace(n.read(path)); value != "4096" {
			n.Errorf("after the pause the sysctl is %s", value)
		}
	})
}
