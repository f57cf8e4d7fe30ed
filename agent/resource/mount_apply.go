package resource

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/unit"
	"golang.org/x/sync/errgroup"

	"github.com/nodeward/nodeward/agent/disk"
	"github.com/nodeward/nodeward/agent/systemd"
)

func (r Mount) apply(ctx context.Context, m *Machine, work mountWork) error {
	store, moving := r.point(m), slices.Clone(work.move)
	if !work.survey.Mounted {
		moving = append(moving, r.Folder)
	}
	// The claims come first: from here on, systemd starts no user too early.
	err := errors.Join(
		each(slices.Concat(work.move, work.claim), func(f Folder) error { return f.point(m).Claim(r.Home(f)) }),
		each(work.release, func(f Folder) error { return f.point(m).Release() }))
	if err == nil && (work.survey.Format || !store.Claimed() && len(r.Users) > 0 && !work.survey.Mounted) {
		err = store.Hold()
	}
	if err != nil {
		return err
	}
	prepare := sync.OnceValue(func() error { return r.prepare(ctx, m, work.survey) })
	if len(r.Users) == 0 {
		// No daemon need be stopped for this, so it does not wait for systemd, which may be reloading.
		if err := prepare(); err != nil {
			return err
		}
	}
	return r.withoutUsers(ctx, m, moving, func() error {
		if err := prepare(); err != nil {
			return err
		}
		if err := r.mount(ctx, m); err != nil {
			return err
		}
		return each(work.move, func(bind Folder) error {
			if err := bind.point(m).CopyTo(ctx, r.Home(bind)); err != nil {
				return err
			}
			return bind.mount(ctx, m)
		})
	})
}

func (r Mount) prepare(ctx context.Context, m *Machine, survey disk.Survey) error {
	return r.point(m).Prepare(ctx, survey, func(args ...string) error {
		return m.Systemd.RunOnce(ctx, systemd.Command{
			Unit: "nodeward-fill-" + unit.UnitNamePathEscape(r.Path) + ".service", Args: args,
			Description: "Copy " + r.Path + " to its new file system", Timeout: 6 * time.Hour,
		})
	})
}

func (f Folder) mount(ctx context.Context, m *Machine) error {
	if f.point(m).Mounted() {
		return nil
	}
	if state, err := m.Systemd.State(ctx, f.Unit()); err != nil {
		return err
	} else if state.Outdated {
		return fmt.Errorf("systemd has yet to read the new %s", f.Unit())
	}
	if err := m.Systemd.Start(ctx, f.Unit()); err != nil {
		return err
	}
	if !f.point(m).Mounted() {
		return fmt.Errorf("%s started, yet nothing is mounted at %s: see systemctl status", f.Unit(), f.Path)
	}
	return nil
}

// each calls do for all folders, side by side.
func each(folders []Folder, do func(Folder) error) error {
	var group errgroup.Group
	for _, f := range folders {
		group.Go(func() error { return do(f) })
	}
	return group.Wait()
}
