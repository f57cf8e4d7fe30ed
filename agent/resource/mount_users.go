package resource

import (
	"context"
	"errors"
	"fmt"
	"os"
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

// stopMarker tells a service which was stopped for a mount from one that a person
// stopped, however the attempt ends.
func stopMarker(service string) string { return marker("stopped-for-mount", service) }

func stoppedUsers(m *Machine, folders []Folder) []string {
	return slices.DeleteFunc(users(folders), func(name string) bool { return !m.marked(stopMarker(name)) })
}

// withoutUsers does work while no service that uses the moving folders runs, and
// then starts those that were stopped. After an error they stay down, as their
// mounts are missing.
func (r Mount) withoutUsers(ctx context.Context, m *Machine, moving []Folder, work func() error) error {
	stopping.Lock()
	running, err := runningUsers(ctx, m, moving)
	if err == nil && len(running)+len(stoppedUsers(m, r.Folders())) == 0 {
		stopping.Unlock()
		return work()
	}
	defer stopping.Unlock()
	for _, name := range slices.Backward(running) {
		err = errors.Join(err, m.mark(stopMarker(name)), m.Systemd.Stop(ctx, name))
	}
	if err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	for _, name := range stoppedUsers(m, r.Folders()) {
		// This mount holds. Why a daemon is down is for its own resource to say.
		if m.Systemd.Start(ctx, name) == nil {
			err = errors.Join(err, os.Remove(m.Path(stopMarker(name))))
		}
	}
	return err
}

// runningUsers returns the folders' users that run or are about to.
func runningUsers(ctx context.Context, m *Machine, folders []Folder) (running []string, err error) {
	for _, name := range users(folders) {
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

// users returns the folders' users, containerd before kubelet.
func users(folders []Folder) (names []string) {
	for _, f := range folders {
		names = append(names, f.Users...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
