package agent

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/kube"
	"github.com/nodeward/nodeward/agent/plan"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/source"
)

// Cluster is the API server, as kubelet's identity may use it: a kube.Client.
type Cluster interface {
	resource.Node
	LeaseRenewed(ctx context.Context) (time.Time, error)
	SetCondition(ctx context.Context, condition kube.Condition) error
	SetGeneration(ctx context.Context, generation string) error
	Event(ctx context.Context, kind kube.EventType, reason, message string) error
	Cordon(ctx context.Context, reason string) error
	Uncordon(ctx context.Context) error
	Drain(ctx context.Context) (left int, err error)
}

const (
	// HealthCondition is true of a Node whose agent is ready.
	HealthCondition = "NodewardHealthy"
	// headStart leaves the machine to kubelet while it registers.
	headStart = time.Second
	// reportGap is the least time between two reports, however a node flaps.
	reportGap       = 5 * time.Second
	maxQueuedEvents = 32
)

// clusterState is what the agent has to tell its Node.
type clusterState struct {
	// cluster is nil until kubelet has run. It does not change in a boot.
	cluster   Cluster
	connectAt time.Time

	reporting  task
	reported   report
	events     []event
	eventsTask task

	lifecycleState
}

type report struct {
	health, notice kube.Condition
	generation     int
}

type event struct {
	kind            kube.EventType
	reason, message string
}

func (a *Agent) tellCluster() {
	if a.Resident == nil || !a.store.Boot.Live || a.plan.NodeName == "" {
		return
	}
	if a.cluster == nil {
		if a.connectAt.IsZero() && !a.foundRunning {
			a.connectAt = a.now.Add(headStart)
		}
		if !a.reached(a.connectAt) {
			return
		}
		a.cluster = a.Connect(plan.Cluster(a.target.Config, facts.Facts{Lookups: a.target.Lookups}), a.plan.NodeName)
		a.Machine.Node, a.rewatch = a.cluster, true
		a.again()
	}
	a.followLifecycle()
	a.sendEvents()
}

// report keeps the Node's conditions and annotation as the status has them.
func (a *Agent) report(status *api.Status) {
	if a.cluster == nil || status.State == api.Waiting {
		return
	}
	want := report{notice: a.noticeCondition(), generation: status.Generation, health: kube.Condition{
		Type: HealthCondition, Status: status.State == api.Ready, Message: status.Reason,
		Reason: map[api.State]string{api.Ready: "Ready", api.Degraded: "Degraded", api.Failed: "Failed"}[status.State],
	}}
	if want != a.reported && a.reporting.err == nil && !a.reporting.running {
		a.reporting.pokeAt(a.reporting.succeeded.Add(reportGap))
	}
	// Now and then it is said again, in case the Node was made anew.
	a.run(&a.reporting, faraway.repeated(30*time.Minute), func(ctx context.Context) (func(), error) {
		err := a.cluster.SetCondition(ctx, want.health)
		if err == nil {
			err = errors.Join(a.cluster.SetCondition(ctx, want.notice), a.cluster.SetGeneration(ctx, strconv.Itoa(want.generation)))
		}
		if err != nil {
			return nil, err
		}
		return func() { a.reported = want }, nil
	})
}

// event queues an Event about the Node. With the API server away, the queue keeps the first few.
func (a *Agent) event(kind kube.EventType, reason, message string) {
	if len(a.events) < maxQueuedEvents {
		a.events = append(a.events, event{kind, reason, a.Secrets.Hide(message)})
		a.again()
	}
}

func (a *Agent) sendEvents() {
	if len(a.events) == 0 {
		return
	}
	e := a.events[0]
	a.eventsTask.rests = false
	a.run(&a.eventsTask, faraway, func(ctx context.Context) (func(), error) {
		if err := a.cluster.Event(ctx, e.kind, e.reason, e.message); err != nil {
			return nil, err
		}
		return func() { a.events = a.events[1:] }, nil
	})
}

// labelsOf returns the resource for the Node's labels, once there can be a Node.
func (a *Agent) labelsOf(cfg config.Config, p resource.Plan) []resource.Resource {
	if a.cluster == nil {
		return nil
	}
	labels, _ := source.Labels(a.tags, cfg)
	maps.Copy(labels, p.Labels) // Whoever may tag the instance does not outrank config.
	return []resource.Resource{resource.NodeLabels{Labels: labels, Partial: a.tags == nil}}
}
