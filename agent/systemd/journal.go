package systemd

import (
	"cmp"
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/printable"
)

const maxLastWords = 600

// LastWords returns the line of the unit's journal that best says why it
// ended, or "" if there is none. The journal's format has no reader in Go but
// through cgo, hence journalctl.
func (c *Client) LastWords(ctx context.Context, unit string) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_ = exec.CommandContext(ctx, "journalctl", "--sync").Run() // At worst the last lines are missed.
	out, _ := exec.CommandContext(ctx, "journalctl", "--boot", "--quiet", "--output=cat", "--lines=400", "--unit="+unit).Output()
	return printable.Clip(lastWords(string(out), unit), maxLastWords)
}

// lastWords picks, from the unit's last run that said anything, the last line
// that reads like a fatal error, else the last line.
func lastWords(journal, unit string) string {
	fatal := regexp.MustCompile(`^(E|F)\d{4} |level=(fatal|error)|^(Error|containerd|panic): |Failed (at step|to (load|locate|run))`)
	var last, verdict string
	for _, line := range slices.Backward(strings.Split(strings.TrimSpace(journal), "\n")) {
		switch {
		case fatal.MatchString(line):
			return line
		case strings.HasPrefix(line, "Starting ") || strings.HasPrefix(line, "Started "):
			if last != "" {
				return last
			}
		case strings.HasPrefix(line, unit+": "):
			if verdict == "" || strings.Contains(line, "Main process exited") {
				verdict = strings.TrimPrefix(line, unit+": ")
			}
		case last == "" && !strings.HasPrefix(line, "Failed to start ") && !strings.HasPrefix(line, "Stop"):
			last = line
		}
	}
	return cmp.Or(last, verdict)
}
