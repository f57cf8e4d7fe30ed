package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/resource"
)

// Once runs the loop until it has served one Init.
func (a *Agent) Once(ctx context.Context, r api.Init) (message string, err error) {
	loop, stop := context.WithCancel(ctx)
	defer stop()
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		defer stop()
		message, err = a.Init(ctx, r)
	}()
	<-a.inbox.bell // The request comes before the first step.
	a.Run(loop)
	<-answered
	return message, err
}

// Init implements api.Agent.
func (a *Agent) Init(ctx context.Context, r api.Init) (string, error) {
	return a.serve(ctx, &request{patient: true, begin: func() error {
		boot := &a.store.Boot
		if a.Resident == nil {
			a.only = &r
		}
		if r.Given != nil {
			a.store.State.Given, a.candidate = r.Given, nil
		}
		if a.target != nil && (r.SkipConfig || !boot.ScriptsDone) {
			a.files.AdoptAll()
		}
		if !r.SkipRun {
			boot.Released, boot.KubeletHeld = true, !r.Runs(resource.Kubelet) && (boot.KubeletHeld || !boot.Released)
			for _, name := range daemons {
				if a.unit(name).Stopped() && r.Runs(name) {
					delete(boot.Started, name)
				}
			}
		}
		a.urgent, a.unsaved = true, true
		if a.Resident != nil {
			a.rereadMachine()
			a.rescan()
		}
		return nil
	}, outcome: func() (bool, string, error) { return a.initOutcome(r) }})
}

func (a *Agent) initOutcome(r api.Init) (done bool, message string, err error) {
	status := a.status.Load()
	if done, err := a.changeOutcome(); err != nil || !done || a.target == nil || len(a.plan.Waiting) > 0 || !a.reloaded() {
		return err != nil, "", err
	}
	if err := errors.Join(a.files.Unwritten(resource.Containerd), a.files.Unwritten(resource.Kubelet)); err != nil {
		return true, "", err
	}
	const written = "the files are written"
	working := slices.ContainsFunc(a.working(), func(id resource.ID) bool { return !isUsers(id) || a.Resident == nil })
	switch {
	case r.SkipRun:
		return !working, written, nil
	case !a.store.Boot.ScriptsDone && !a.unit("basic.target").Running() && a.Resident != nil:
		// The caller is a boothook, and the daemons' units are ordered after it.
		return true, written + "; the daemons start when the boot has come that far", nil
	case status.Reason == forScripts && !r.Runs(resource.Kubelet):
		return !working, "containerd serves; kubelet starts when the boot scripts have ended", nil
	case status.Reason == ForWarmPool:
		return !working, written + "; kubelet starts when the instance leaves its warm pool", nil
	case status.State == api.Failed:
		return !working, "", errors.New(status.Reason)
	}
	return status.Serving() && !working, "the node is " + summary(status), nil
}
