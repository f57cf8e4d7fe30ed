// Package install puts nodeward on a machine or into an image, and takes it away
// again. It keeps no record: each file says whose it is, and one that was in the
// way lies beside its successor. So a run that was cut short can be run again.
package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// Target is where to install or uninstall, and how.
type Target struct {
	// Root is the folder that stands for /. Unless it is /, systemd is not asked to do anything.
	Root string
	// DryRun only tells the steps.
	DryRun bool
	// FromPackage says that the caller is a scriptlet of the package.
	FromPackage bool
	// Out is told each step.
	Out io.Writer
}

// Settings are what the agent is to run with. They add to those of an earlier install.
type Settings struct {
	// Program is the binary to install.
	Program string
	// Sources take the place of user data.
	Sources []string
	// Environ is the caller's environment.
	Environ []string
	// Env are more variables: NAME takes the caller's, NAME=VALUE sets one, and NAME= drops one.
	Env []string
}

// Install writes the units, takes over from nodeadm and enables the agent. It
// starts the agent only on a machine that is already a node.
func Install(ctx context.Context, target Target, settings Settings) error {
	m, err := open(target)
	if err != nil {
		return err
	}
	sources, err := checkSources(settings.Sources)
	if err != nil {
		return err
	}
	environment, err := m.environment(settings)
	if err != nil {
		return err
	}
	program, err := m.program(settings.Program)
	if err != nil {
		return err
	}
	// An upgrade leaves alone an agent that someone has disabled or stopped.
	upgrade := m.FromPackage && m.ours(m.nodeadm())

	for _, f := range m.leftovers() {
		m.remove(f)
	}
	m.setSources(sources)
	for _, f := range slices.Concat(program, environment, m.agentUnits(), m.daemonFiles(), m.kubeletUnit(), m.takeover()) {
		m.put(f)
	}
	if !upgrade {
		m.put(m.enablement())
	}
	m.put(m.nodeadm())
	if m.err != nil {
		return m.err
	}
	return m.finish(m.startAgent(ctx, upgrade))
}

// program returns the binary as a file to put in place, unless it is there.
func (m *machine) program(path string) ([]file, error) {
	if m.packaged {
		return nil, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the binary to install: %w", err)
	}
	return []file{{path: m.binary(), content: string(content), mode: 0o755}}, nil
}

func open(target Target) (*machine, error) {
	if info, err := os.Stat(target.Root); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("there is no folder %s", target.Root)
	}
	m := &machine{Target: target}
	return m, m.detect()
}

// finish sums up a run.
func (m *machine) finish(err error) error {
	switch err = errors.Join(m.err, err); {
	case err != nil:
	case m.steps == 0:
		m.say("Nothing to do.")
	case m.DryRun:
		m.say("This was a dry run: nothing has changed.")
	}
	return err
}
