package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nodeward/nodeward/agent/health"
	"github.com/nodeward/nodeward/agent/kube"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/systemd"
)

const (
	probeTimeout = 5 * time.Second
	// hangTime is how long a daemon may go without answering.
	hangTime = 20 * time.Second

	apiCheck = "api-server"
)

var (
	probing  = pace{every: 10 * time.Second, retry: time.Second, share: 0.1, limit: 10 * time.Second, timeout: probeTimeout}
	checking = pace{every: time.Minute, retry: time.Second, share: 0.2, limit: time.Minute, timeout: 10 * time.Second}
)

// healthState has the checks, by name. Mounts are not among them, being resources.
type healthState struct {
	checks            map[string]*task
	certificateExpiry time.Time
}

func (a *Agent) checkHealth() {
	if a.target == nil || a.Resident == nil {
		return
	}
	for _, name := range daemons {
		a.checkDaemon(name)
	}
	if !a.store.Boot.Live {
		return
	}
	m := a.Machine
	a.check("default-route", checking, func(context.Context) (func(), error) { return nil, health.DefaultRoute(m.Path("/proc")) })
	a.check("disk-space", checking, func(context.Context) (func(), error) {
		return nil, health.DiskSpace(5, m.Path("/var/lib"), m.Path("/var/lib/containerd"), m.Path("/var/lib/kubelet"))
	})
	a.check("certificates", checking, func(context.Context) (func(), error) {
		const pki = "/var/lib/kubelet/pki/"
		expiry, err := health.Certificates(time.Now(), m.Path(kubelet.CAPath), m.Path(pki+"kubelet-server-current.pem"), m.Path(pki+"kubelet-client-current.pem"))
		return func() { a.certificateExpiry = expiry }, err
	})
	if cluster, started := a.cluster, a.unit(resource.Kubelet).Started; cluster != nil {
		a.check(apiCheck, checking, func(ctx context.Context) (func(), error) {
			if err := heartbeatSince(ctx, cluster, started); err != nil {
				return nil, err
			}
			return func() { a.milestone("registered", a.now) }, nil
		})
	}
}

func (a *Agent) check(name string, p pace, work func(context.Context) (func(), error)) {
	if a.checks[name] == nil {
		a.checks[name] = &task{}
	}
	a.run(a.checks[name], p, work)
}

// heartbeatSince proves that the API server takes both the agent's identity and
// this very kubelet's.
func heartbeatSince(ctx context.Context, cluster Cluster, started time.Time) error {
	renewed, err := cluster.LeaseRenewed(ctx)
	if err == nil && (time.Since(renewed) > kube.LeaseLife || renewed.Before(started) && started.Before(time.Now())) {
		return errors.New("the API server answers, but kubelet does not renew its Lease")
	}
	return err
}

func (a *Agent) probe(ctx context.Context, d resource.Daemon) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return a.Machine.Probe(ctx, d)
}

// healthKnown reports whether every check has a result, since it was last asked for one.
func (a *Agent) healthKnown() bool {
	for _, check := range a.checks {
		if !check.fresh {
			return false
		}
	}
	for _, f := range a.feeds {
		if !f.fresh && f.running {
			return false
		}
	}
	for _, name := range daemons {
		outcome := a.runner.Outcome(resource.UnitID(name))
		if !outcome.Done && len(a.working()) > 0 || !a.unit(name).known || errors.Is(outcome.Err, systemd.ErrAway) {
			return false
		}
	}
	return a.Resident == nil || a.checks[apiCheck] != nil
}

// checkDaemon probes a daemon, and has it restarted if it hangs or systemd has given up on it.
func (a *Agent) checkDaemon(name string) {
	u, outcome := a.unit(name), a.runner.Outcome(resource.UnitID(name))
	// A run that has never answered is awaited by its resource, with more patience.
	if u.Running() && (a.store.Boot.Started[name] == u.Invocation || a.reached(u.Started.Add(resource.StartTimeout))) {
		d := a.daemon(name)
		a.check(name, probing, func(ctx context.Context) (func(), error) { return nil, a.Machine.Probe(ctx, d) })
	} else {
		delete(a.checks, name)
	}
	switch c := a.checks[name]; {
	case a.paused() || u.unhealthy == u.Invocation:
	case u.Active == "failed" && !u.Killed && outcome.Done:
		a.revive(name, u, cmp.Or(outcome.Err, errors.New("it hit its start limit")))
	case c != nil && a.failedFor(c, hangTime):
		a.revive(name, u, c.err)
	}
}

// revive has a daemon restarted, as far as its budget allows.
func (a *Agent) revive(name string, u *unit, cause error) {
	restarts, wait := health.Spend(a.store.State.Restarts[name], a.now)
	if wait > 0 {
		a.wake(a.now.Add(wait))
		return
	}
	a.store.State.Restarts[name], a.unsaved = restarts, true
	u.unhealthy, u.ailment = u.Invocation, cause
	a.Log.Warn("restarting", "unit", name, "error", cause)
	a.event(kube.Warning, "DaemonRestarted", fmt.Sprintf("restarting %s: %v", name, cause))
	a.again()
}

func (a *Agent) paused() bool { return !a.reached(a.store.Boot.PausedUntil) }
