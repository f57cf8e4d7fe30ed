package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource"
)

// outageGrace is how long a source must fail before what is stored stands in for
// it. IMDS always fails for a while, as the network comes up, and stored facts
// may be those of another instance type.
const outageGrace = 15 * time.Second

// machineState is what the agent knows of the machine.
type machineState struct {
	// facts has no Lookups: those belong to a Target.
	facts          facts.Facts
	instance, host task
	identified     time.Time
	// resumed says that an earlier run of the agent began this boot.
	resumed bool
	// foundRunning says that kubelet was up before the agent.
	foundRunning bool
	// earlier are the facts that were stored when the agent started.
	earlier facts.Facts
}

func (a *Agent) gatherFacts() {
	root, stored := a.Machine.Root, a.earlier
	first := a.host.succeeded.IsZero()
	a.run(&a.host, nearby, func(ctx context.Context) (func(), error) {
		host, hostErr := facts.GatherHost(ctx, root)
		disks, disksErr := facts.GatherDisks(ctx, root)
		if err := errors.Join(hostErr, disksErr); err != nil {
			return nil, err
		}
		running := first && a.probe(ctx, resource.Daemon{Name: resource.Kubelet, Address: kubelet.Healthz(config.Kubelet{})}) == nil
		return func() {
			a.foundRunning = a.foundRunning || running
			a.learn(func(f *facts.Facts) { f.Host, f.Disks = host, disks })
		}, nil
	})
	if a.identified.IsZero() && a.store.Boot.Identified && stored.Instance.ID != "" {
		a.resumed, a.instance.rests = true, true // An instance changes only while it is stopped.
		a.facts.Instance, a.facts.Links = stored.Instance, stored.Links
	}
	a.run(&a.instance, nearby, func(ctx context.Context) (func(), error) {
		instance, links, err := a.askIMDS(ctx, stored)
		if err != nil {
			return nil, err
		}
		return func() { a.learn(func(f *facts.Facts) { f.Instance, f.Links = instance, links }) }, nil
	})
}

func (a *Agent) askIMDS(ctx context.Context, stored facts.Facts) (instance facts.Instance, links facts.Links, err error) {
	var group errgroup.Group
	group.Go(func() (err error) {
		instance, err = facts.GatherInstance(ctx, a.Cloud)
		return err
	})
	group.Go(func() (err error) {
		if stored.Instance.ID != "" {
			if identity, err := a.Cloud.Identity(ctx); err != nil {
				return err
			} else if identity.ID != stored.Instance.ID {
				stored.Links = facts.Links{}
			}
		}
		links, err = facts.GatherLinks(ctx, a.Cloud, stored.Links)
		return err
	})
	err = group.Wait()
	return instance, links, err
}

// learn changes the facts, and has all that follows from them worked out again.
func (a *Agent) learn(change func(*facts.Facts)) {
	before := a.facts
	change(&a.facts)
	if !a.identified.IsZero() && !reflect.DeepEqual(before, a.facts) {
		a.store.State.Facts, a.unsaved = a.facts, true
		a.candidate = nil
		if a.target != nil {
			a.enactTarget(*a.target)
		}
	}
}

// identify reports whether the facts are in, and the stored state is this
// instance's. Until then nothing may be read from that state, or done.
func (a *Agent) identify() bool {
	if !a.identified.IsZero() {
		return true
	}
	stored := a.earlier
	if a.facts.Instance.ID == "" && stored.Instance.ID != "" &&
		a.failedFor(&a.instance, outageGrace) && facts.AssetTag(a.Machine.Root) == stored.Instance.ID {
		a.Log.Warn("going on with stored facts", "error", a.instance.err)
		a.facts.Instance, a.facts.Links = stored.Instance, stored.Links
	}
	if a.facts.Instance.ID == "" || a.host.succeeded.IsZero() {
		return false
	}
	inherited := stored.Instance.ID != "" && stored.Instance.ID != a.facts.Instance.ID
	if inherited {
		a.troubles["image"] = a.forget(stored.Instance.ID)
		if a.troubles["image"] != nil {
			return false
		}
	}
	a.identified, a.unsaved = a.now, true
	a.store.State.Facts, a.store.Boot.Identified = a.facts, true
	a.store.Boot.Live = a.store.Boot.Live || a.foundRunning && !inherited
	a.milestone("agent", a.started)
	a.milestone("instance", a.now)
	a.resume()
	return true
}

// forget clears away what the instance that this image was made from left in it.
func (a *Agent) forget(other string) error {
	a.Log.Info("removing what another instance left in this image", "instance", other)
	err := errors.Join(a.files.ReleaseAll(), os.RemoveAll(a.Machine.Path("/var/lib/kubelet/pki")))
	if err == nil {
		err = a.store.Reset()
	}
	if err != nil {
		return fmt.Errorf("removing what the instance %s left in this image: %w", other, err)
	}
	return nil
}
