package agent

import (
	"context"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/kube"
	"github.com/nodeward/nodeward/agent/source"
)

// NoticeCondition is true of a Node whose instance will, or may, go away.
const NoticeCondition = "InterruptionNotice"

// lifecycleState is what EC2 has announced, and what has been done about it.
type lifecycleState struct {
	noticePoller *source.Lifecycle
	noticeTask   task
	notices      []source.Notice

	actionTask task
	action     config.Action
}

func (a *Agent) followLifecycle() {
	if a.noticePoller == nil {
		a.noticePoller = source.NewLifecycle(a.Cloud)
	}
	every := pace{every: source.NoticeInterval, retry: source.NoticeInterval, limit: source.NoticeInterval, timeout: 30 * time.Second}
	a.run(&a.noticeTask, every, func(ctx context.Context) (func(), error) {
		notices, err := a.noticePoller.Notices(ctx)
		return func() {
			for _, notice := range notices {
				if !slices.Contains(a.notices, notice) {
					a.Log.Warn("EC2 has sent a notice", "kind", notice.Kind, "detail", notice.Detail)
					a.event(kube.Warning, string(notice.Kind), notice.Detail)
				}
			}
			a.notices = notices
		}, err
	})
	// That there is no notice, and so no more reason for a cordon, takes a whole answer.
	if action, reason := a.strongestAction(); action != config.ActionReport || !a.noticeTask.succeeded.IsZero() {
		a.act(action, reason)
	}
}

func (a *Agent) strongestAction() (_ config.Action, reason string) {
	for _, action := range []config.Action{config.ActionDrain, config.ActionCordon} {
		for _, notice := range a.notices {
			if notice.Action(a.target.Config.Agent.Lifecycle) == action {
				return action, string(notice.Kind)
			}
		}
	}
	return config.ActionReport, ""
}

func (a *Agent) act(action config.Action, reason string) {
	if action != a.action {
		a.action = action
		a.actionTask.poke()
	}
	pressing := faraway
	if action != config.ActionReport {
		pressing.limit = source.NoticeInterval
	}
	a.run(&a.actionTask, pressing, func(ctx context.Context) (func(), error) {
		if action == config.ActionReport {
			return nil, a.cluster.Uncordon(ctx)
		}
		if err := a.cluster.Cordon(ctx, reason); err != nil || action == config.ActionCordon {
			return nil, err
		}
		left, err := a.cluster.Drain(ctx)
		return func() {
			if left > 0 {
				a.actionTask.after(source.NoticeInterval)
			}
		}, err
	})
}

func (a *Agent) noticeCondition() kube.Condition {
	if len(a.notices) == 0 {
		return kube.Condition{Type: NoticeCondition, Reason: "NoNotice"}
	}
	return kube.Condition{Type: NoticeCondition, Status: true, Reason: string(a.notices[0].Kind), Message: a.notices[0].Detail}
}
