// Package bed runs real Kubernetes nodes without AWS: systemd, containerd, kubelet, the API
// server and etcd are the real programs, and only the cloud is a fake.
//
// A test package hands its TestMain to [Main]. A test then boots a [Container], which takes a
// second, or a [Machine], which has a kernel, disks and network cards of its own:
//
//	node := bed.Container(t, bed.Installed(), bed.NodeConfig("kubelet: {config: {maxPods: 20}}"))
//	node.WaitReady(t)
//	node.Run(t, "nodeward status")
//
// Helpers fail the test that they are given, so a node can serve many subtests.
package bed

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// T is the part of [testing.TB] that the bed needs, so that the demo can use it too.
type T interface {
	Helper()
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
	Failed() bool
	Cleanup(func())
}

// partsVariable hands the parts to the isolated copy of the process, and marks it as that.
const partsVariable = "BED_PARTS"

// scratch is in memory, and gone when the process is.
const scratch = "/run/bed"

// Main is the TestMain of a package that uses the bed.
func Main(m *testing.M) { Enter(m.Run) }

// Enter fetches and builds what nodes are made of, starts this program again where it has no
// route out, calls run there, and exits with its result.
func Enter(run func() int) {
	code, err := enter(run)
	if err != nil {
		fmt.Fprintln(os.Stderr, "test bed:", err)
		code = 1
	}
	os.Exit(code)
}

func enter(run func() int) (int, error) {
	if encoded := os.Getenv(partsVariable); encoded != "" {
		if err := json.Unmarshal([]byte(encoded), &parts); err != nil {
			return 0, fmt.Errorf("reading %s: %w", partsVariable, err)
		}
		if err := startNetwork(); err != nil {
			return 0, fmt.Errorf("making the nodes' network: %w", err)
		}
		return run(), nil
	}

	built, err := os.MkdirTemp("", "nodeward-bed-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(built)
	if err := parts.prepare(built); err != nil {
		return 0, err
	}
	return runIsolated()
}

func runIsolated() (int, error) {
	encoded, err := json.Marshal(parts)
	if err != nil {
		return 0, err
	}
	// Without this log go test cannot cache the result, which would outlive a change to the agent.
	args := slices.DeleteFunc(slices.Clone(os.Args), func(arg string) bool {
		return strings.HasPrefix(arg, "-test.testlogfile=")
	})
	cmd := exec.Command(filepath.Join(parts.Checkout, "test/bed/isolate"), args...)
	cmd.Env = append(os.Environ(), partsVariable+"="+string(encoded))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	runtime.LockOSThread() // Pdeathsig follows the thread, not the process.

	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}

// Soak skips a test that is too slow for make test, unless make soak runs it.
func Soak(t testing.TB) {
	t.Helper()
	if !Soaking() {
		t.Skip("slow: run by make soak")
	}
}

// Soaking reports whether a test that has a short and a long form should run the long one.
func Soaking() bool { return os.Getenv("NODEWARD_SOAK") != "" }

// Eventually calls check until it returns nil, and fails with its last error after limit.
func Eventually(t T, limit time.Duration, check func() error) {
	t.Helper()
	for start := time.Now(); ; {
		err := check()
		if err == nil {
			return
		}
		waited := time.Since(start)
		if waited > limit {
			t.Fatalf("after %v: %v", limit, err)
		}
		time.Sleep(min(10*time.Millisecond+waited/10, time.Second))
	}
}

func must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("test bed: %v", err)
	}
}
