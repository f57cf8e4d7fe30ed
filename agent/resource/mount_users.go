package resource

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
)

// inUse reports whether pods may depend on what is in the folder now. A claimed
// folder never counts: what is there was written under a missing mount.
func (f Folder) inUse(ctx context.Context, m *Machine) bool {
	p := f.point(m)
	if p.Claimed() {
		return false
	}
	if containers, _ := filepath.Glob(m.Path("/run/containerd/io.containerd.runtime.*/*/*")); len(containers) > 0 {
		if running, err := runningUsers(ctx, m, []Folder{f}); err != nil || len(running) > 0 || !p.Empty() {
			return true
		}
	}
	return p.Covers()
}

func (f Folder) postponed() error {
	return fmt.Errorf("%s is in use, and stays where it is until the next boot", f.Path)
}

// stopping keeps one mount from starting a daemon that another needs stopped.
var stopping sync.Mutex

// withoutUsers does work while no service that uses the folders runs, and then
// starts those that it stopped. After an error they stay down, as their mounts
// are missing.
func withoutUsers(ctx context.Context, m *Machine, folders []Folder, work func() error) error {
	stopping.Lock()
	running, err := runningUsers(ctx, m, folders)
	if err == nil && len(running) == 0 {
		stopping.Unlock()
		return work()
	}
	defer stopping.Unlock()
	for _, name := range slices.Backward(running) {
		err = errors.Join(err, m.Systemd.Stop(ctx, name))
	}
	if err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	for _, name := range running {
		_ = m.Systemd.Start(ctx, name) // The mounts hold. Why a daemon is down is for its own resource to say.
	}
	return nil
}

// runningUsers returns the folders' users that run or are about to, containerd
// before kubelet.
func runningUsers(ctx context.Context, m *Machine, folders []Folder) (running []string, err error) {
	var users []string
	for _, f := range folders {
		users = append(users, f.Users...)
	}
	slices.Sort(users)
	for _, name := range slices.Compact(users) {
		state, err := m.Systemd.State(ctx, name)
		if err != nil {
			return nil, err
		}
		if !state.Stopped() && state.Active != "failed" {
			running = append(running, name)
		}
	}
	return running, nil
}
