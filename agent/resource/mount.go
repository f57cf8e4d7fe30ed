package resource

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"

	"github.com/nodeward/nodeward/agent/disk"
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

// Folders returns the mount's own point, and then its binds.
func (r Mount) Folders() []Folder { return append([]Folder{r.Folder}, r.Binds...) }

// Check implements Resource.
func (r Mount) Check(ctx context.Context, m *Machine) (*Change, error) {
	survey, err := r.point(m).Survey(ctx, r.Source)
	if err != nil {
		return r.missing(ctx, m, err)
	}
	if !survey.Mounted && r.inUse(ctx, m) {
		return nil, skipped(r.postponed())
	}
	work := r.surveyBinds(ctx, m, survey)
	differences := r.differences(m, work)
	if len(differences) == 0 {
		return nil, skipped(errors.Join(work.remarks...))
	}
	return &Change{Summary: strings.Join(differences, ", "), Apply: func(ctx context.Context) error {
		if err := r.apply(ctx, m, work); err != nil {
			return r.failure(err)
		}
		if survey, err = r.point(m).Survey(ctx, r.Source); err != nil {
			return r.failure(err)
		}
		return skipped(errors.Join(r.surveyBinds(ctx, m, survey).remarks...))
	}}, nil
}

// mountWork is what a Check left for Apply.
type mountWork struct {
	survey disk.Survey
	// move are the binds to mount, and claim those that someone else did.
	move, claim []Folder
	// release are the binds that the node goes without.
	release []Folder
	remarks []error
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

func (r Mount) differences(m *Machine, work mountWork) (differences []string) {
	note := func(differs bool, how string) {
		if differs {
			differences = append(differences, how)
		}
	}
	note(work.survey.Format, r.Source.String()+" is blank")
	note(!work.survey.Mounted, "not mounted")
	for _, bind := range work.move {
		note(true, bind.Path+" is not on it")
	}
	note(work.survey.Mounted && !r.point(m).Settled(work.survey) || len(work.claim)+len(work.release) > 0, "not set up by nodeward")
	for _, name := range stoppedUsers(m, r.Folders()) {
		note(true, name+" was stopped for it")
	}
	return differences
}
