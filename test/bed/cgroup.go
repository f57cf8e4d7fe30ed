package bed

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

// cgroup is a node's folder in each of the host's hierarchies. The isolate script names
// their parents, and removes them at the end.
type cgroup []string

var cgroupsMade atomic.Int32

func newCgroup() (cgroup, error) {
	name := fmt.Sprint("node", cgroupsMade.Add(1))
	var group cgroup
	for parent := range strings.FieldsSeq(os.Getenv("BED_CGROUPS")) {
		dir := filepath.Join(parent, name)
		if err := errors.Join(os.MkdirAll(dir, 0o755), delegate(parent), delegate(dir)); err != nil {
			return nil, fmt.Errorf("making cgroup %s: %w", dir, err)
		}
		// By default all nodes together would get as much CPU as one thread of a compiler beside
		// them. Only one hierarchy has one of these files.
		_ = os.WriteFile(parent+"/cpu.shares", []byte("8192"), 0)
		_ = os.WriteFile(parent+"/cpu.weight", []byte("800"), 0)
		group = append(group, dir)
	}
	if len(group) != 1 {
		return group, nil
	}
	// Under version 2, systemd-nspawn passes on only the controllers that process 1 has. In here
	// that is isolate's shell, which came with those of somebody's login session.
	first := filepath.Join(filepath.Dir(group[0]), "isolate")
	return group, errors.Join(os.MkdirAll(first, 0o755), os.WriteFile(first+"/cgroup.procs", []byte("1"), 0))
}

// delegate passes down to a new cgroup what it cannot work without.
func delegate(dir string) error {
	parent := filepath.Dir(dir)
	// Version 2: the controllers. A hybrid host's unified hierarchy has none of these.
	if offered, err := os.ReadFile(parent + "/cgroup.controllers"); err == nil {
		if !strings.Contains(string(offered), "memory") {
			return nil
		}
		return os.WriteFile(parent+"/cgroup.subtree_control", []byte("+cpu +cpuset +memory +pids"), 0)
	}
	// Version 1: processors and memory nodes.
	for _, name := range []string{"/cpuset.cpus", "/cpuset.mems"} {
		if value, err := os.ReadFile(parent + name); err == nil {
			if err := os.WriteFile(dir+name, value, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

// around returns a command line that runs argv inside the cgroup.
func (g cgroup) around(argv ...string) []string {
	const script = `for dir in $0; do echo $$ >"$dir/cgroup.procs"; done; exec "$@"`
	return append([]string{"sh", "-ec", script, strings.Join(g, " ")}, argv...)
}

// kill kills every process in the cgroup and below it, and reports whether there was any.
func (g cgroup) kill() (found bool) {
	// Cgroups and processes vanish during the walk, which is what it is for.
	_ = filepath.WalkDir(g[0], func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) != "cgroup.procs" {
			return nil
		}
		pids, _ := os.ReadFile(path)
		for field := range strings.FieldsSeq(string(pids)) {
			if pid, _ := strconv.Atoi(field); pid > 0 {
				_ = syscall.Kill(pid, syscall.SIGKILL)
				found = true
			}
		}
		return nil
	})
	return found
}
