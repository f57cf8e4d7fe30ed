// Package shell is what the test bed says to the small server inside each node. It travels
// outside the node's network, so it still works when a test has broken that.
package shell

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"
)

// Where the server listens: on a serial port in a machine, else on a socket.
const (
	Port   = "/dev/virtio-ports/bed"
	Socket = "/run/bed/shell.sock"
)

// Request is a bash script, which stops at its first failing command.
type Request struct {
	Script string
	Stdin  []byte
	Limit  time.Duration
}

// Result is how a script ended.
type Result struct {
	Output string // standard output and error, interleaved
	Code   int    // -1 when a signal ended it
}

// Shell is the net/rpc service.
type Shell struct{}

// Run runs a script to its end. Whatever the script leaves in the background runs on.
func (Shell) Run(request Request, result *Result) error {
	ctx, cancel := context.WithTimeout(context.Background(), request.Limit)
	defer cancel()

	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, "bash", "-ec", request.Script)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(request.Stdin), &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second

	err := cmd.Run()
	if ctx.Err() != nil {
		return errors.New("still running after " + request.Limit.String() + ":\n" + output.String())
	}
	if cmd.ProcessState == nil {
		return err
	}
	*result = Result{Output: output.String(), Code: cmd.ProcessState.ExitCode()}
	return nil
}
