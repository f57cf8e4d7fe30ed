package resource

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/unit"
	"golang.org/x/sync/errgroup"

	"github.com/nodeward/nodeward/agent/disk"
	"github.com/nodeward/nodeward/agent/systemd"
)

// Mount is a file system, made if need be, and the folders that are moved onto
// it. Each has a mount unit among the plan's files, in force only while its
// point is claimed: see disk.SourceLink.
type Mount struct {
	Order
	Folder
	Source disk.Source
	// Binds are bound to folders of the same name at the top of the file system.
	Binds []Folder
}

// Folder is a mount point.
type Folder struct {
	Path string
	// Users are the services that keep their data there.
	Users []string
}

// MountID returns the ID of the Mount at path.
func MountID(path string) ID { return ID("mount:" + path) }

// ID implements Resource.
func (r Mount) ID() ID { return MountID(r.Path) }

// Unit returns the name of the folder's mount unit.
func (f Folder) Unit() string { return unit.UnitNamePathEscape(f.Path) + ".mount" }

func (f Folder) point(m *Machine) disk.Point { return disk.Point{Root: m.Root, Path: f.Path} }

// Home returns where on the file system one of Binds is kept.
func (r Mount) Home(bind Folder) string { return filepath.Join(r.Path, filepath.Base(bind.Path)) }

// mountWork is what a Check left for Apply.
type mountWork struct {
	survey disk.Survey
	// move are the binds to mount, and claim those that someone else did.
	move, claim []Folder
	// release are the binds that the node goes without.
	release []Folder
	remarks []error
}

// Check implements Resource.
func (r Mount) Check(ctx context.Context, m *Machine) (*Change, error) {
	survey, err := r.point(m).Survey(ctx, r.Source)
	switch {
	case errors.Is(err, disk.ErrAbsent) && len(r.Users) == 0 && !disk.Booting(), errors.Is(err, disk.ErrUnusable):
		return r.goWithout(m, err)
	case err != nil:
		return nil, err
	case !survey.Mounted && r.inUse(ctx, m):
		return nil, skipped(r.postponed())
	}
	work := r.surveyBinds(ctx, m, survey)
	var differences []string
	if survey.Format {
		differences = append(differences, r.Source.String()+" is blank")
	}
	if !survey.Mounted {
		differences = append(differences, "not mounted")
	}
	for _, bind := range work.move {
		differences = append(differences, bind.Path+" is not on it")
	}
	if survey.Mounted && !r.point(m).Settled(survey) || len(work.claim)+len(work.release) > 0 {
		differences = append(differences, "mounted by someone else")
	}
	if len(differences) == 0 {
		return nil, skipped(work.remarks...)
	}
	return &Change{Summary: strings.Join(differences, ", "), Apply: func(ctx context.Context) error {
		if err := r.apply(ctx, m, work); err != nil {
			return err
		}
		if survey, err = r.point(m).Survey(ctx, r.Source); err != nil {
			return err
		}
		return skipped(r.surveyBinds(ctx, m, survey).remarks...)
	}}, nil
}

func (r Mount) surveyBinds(ctx context.Context, m *Machine, survey disk.Survey) mountWork {
	work := mountWork{survey: survey, remarks: survey.Remarks}
	for _, bind := range r.Binds {
		switch p := bind.point(m); {
		case p.Mounted() && p.Shows(r.Home(bind)):
			if !p.Claimed() {
				work.claim = append(work.claim, bind)
			}
		case p.Mounted() || p.Redirected(): // The user has a place of their own for it.
			if p.Claimed() && !p.Mounted() {
				work.release = append(work.release, bind)
			}
		case bind.inUse(ctx, m):
			work.remarks = append(work.remarks, bind.postponed())
		default:
			work.move = append(work.move, bind)
		}
	}
	return work
}

// goWithout lets the daemons run on the root volume, and says why.
func (r Mount) goWithout(m *Machine, why error) (*Change, error) {
	claimed := slices.DeleteFunc(append([]Folder{r.Folder}, r.Binds...), func(f Folder) bool {
		return !f.point(m).Claimed() || f.point(m).Mounted()
	})
	if len(claimed) == 0 {
		return nil, skipped(why)
	}
	return &Change{Summary: why.Error(), Apply: func(context.Context) error {
		if err := each(claimed, func(f Folder) error { return f.point(m).Release() }); err != nil {
			return err
		}
		return skipped(why)
	}}, nil
}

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
	return withoutUsers(ctx, m, moving, func() error {
		if err := store.Prepare(ctx, work.survey, func(args ...string) error {
			return m.Systemd.RunOnce(ctx, systemd.Command{
				Unit: "nodeward-fill-" + unit.UnitNamePathEscape(r.Path) + ".service", Args: args,
				Description: "Copy " + r.Path + " to its new file system", Timeout: 6 * time.Hour,
			})
		}); err != nil {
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

func (f Folder) mount(ctx context.Context, m *Machine) error {
	if f.point(m).Mounted() {
		return nil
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

// skipped reports reasons, if there are any, without holding up the node.
func skipped(reasons ...error) error {
	if len(reasons) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrSkipped, strings.ReplaceAll(errors.Join(reasons...).Error(), "\n", "; "))
}
