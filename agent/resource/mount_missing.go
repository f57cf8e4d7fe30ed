package resource

import (
	"context"
	"errors"
	"slices"

	"github.com/nodeward/nodeward/agent/disk"
)

// missing decides what becomes of the node while the source cannot be had.
func (r Mount) missing(ctx context.Context, m *Machine, why error) (*Change, error) {
	switch {
	// A volume that config gives to a daemon has no substitute, whatever it holds.
	case errors.Is(why, disk.ErrUnusable), errors.Is(why, disk.ErrForeign) && len(r.Users) == 0:
		return r.goWithout(m, why)
	case !r.needed():
		return nil, r.failure(why)
	}
	open := slices.DeleteFunc(r.Folders(), func(f Folder) bool {
		p := f.point(m)
		return len(f.Users) == 0 || p.Claimed() || p.Mounted() || p.Redirected()
	})
	if slices.ContainsFunc(open, func(f Folder) bool { return f.inUse(ctx, m) }) {
		return nil, skipped(why) // Pods already run without it.
	}
	return reporting(why, open, func(f Folder) error { return f.point(m).Hold() })
}

// goWithout lets the daemons run on the root volume, and says why.
func (r Mount) goWithout(m *Machine, why error) (*Change, error) {
	claimed := slices.DeleteFunc(r.Folders(), func(f Folder) bool { return !f.point(m).Claimed() || f.point(m).Mounted() })
	return reporting(skipped(why), claimed, func(f Folder) error { return f.point(m).Release() })
}

// reporting ends in why, after doing something to the folders if there are any.
func reporting(why error, folders []Folder, do func(Folder) error) (*Change, error) {
	if len(folders) == 0 {
		return nil, why
	}
	return &Change{Summary: why.Error(), Apply: func(context.Context) error {
		if err := each(folders, do); err != nil {
			return err
		}
		return why
	}}, nil
}

// needed reports whether a daemon keeps its data on the mount.
func (r Mount) needed() bool { return len(users(r.Folders())) > 0 }

// failure holds up the daemons that need the mount, and others only for a while.
func (r Mount) failure(err error) error {
	if r.needed() {
		return err
	}
	return unlessBooting(err)
}
