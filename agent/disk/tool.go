package disk

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
)

// run runs a program to its end, and returns its output. The program dies with
// the agent, so that none is still writing when the next agent looks.
func run(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stderr = &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	out, err := cmd.Output()
	if err != nil {
		words := strings.Join(strings.Fields(stderr.String()), " ")
		err = fmt.Errorf("%s: %w: %.400s", strings.Join(args, " "), err, words)
	}
	return string(out), err
}
