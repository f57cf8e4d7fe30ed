package bed

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/nodeward/nodeward/test/bed/shell"
)

func (n *Node) call(script string, stdin []byte) (shell.Result, error) {
	if n.shell == nil {
		return shell.Result{}, errors.New("the node is off")
	}
	var result shell.Result
	call := n.shell.Go("Shell.Run", shell.Request{Script: script, Stdin: stdin, Limit: 2 * n.Patience()}, &result, nil)
	select {
	case <-call.Done:
		return result, call.Error
	case <-time.After(2*n.Patience() + 10*time.Second):
		return shell.Result{}, errors.New("the node does not answer")
	}
}

// Try runs a bash script as root in the node, under set -e, and returns its output and exit code.
// Standard error is part of the output, and space around it is trimmed.
func (n *Node) Try(t T, script string) (output string, code int) {
	t.Helper()
	result, err := n.call(script, nil)
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return strings.TrimSpace(result.Output), result.Code
}

// Run is [Node.Try] for a script that has to succeed.
func (n *Node) Run(t T, script string) string {
	t.Helper()
	return strings.TrimSpace(n.run(t, script, nil))
}

func (n *Node) run(t T, script string, stdin []byte) string {
	t.Helper()
	result, err := n.call(script, stdin)
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	if result.Code != 0 {
		t.Fatalf("%s: exit code %d\n%s", script, result.Code, result.Output)
	}
	return result.Output
}

// Expect fails the test unless a script succeeds and prints just this.
func (n *Node) Expect(t T, script, want string) {
	t.Helper()
	if got := n.Run(t, script); got != want {
		t.Fatalf("%s:\n%s\nwant:\n%s", script, got, want)
	}
}

// Until runs a script again and again until it succeeds, and returns its output.
func (n *Node) Until(t T, script string) (output string) {
	t.Helper()
	Eventually(t, n.Patience(), func() error {
		var code int
		if output, code = n.Try(t, script); code != 0 {
			return fmt.Errorf("%s: exit code %d\n%s", script, code, output)
		}
		return nil
	})
	return output
}

// Quote makes text one word of a script.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// ReadFile returns the content of a file in the node.
func (n *Node) ReadFile(t T, path string) string {
	t.Helper()
	return n.run(t, "cat "+Quote(path), nil)
}

// WriteFile replaces a file in the node in one step, making its folder if need be. The file is
// executable if it starts with #!.
func (n *Node) WriteFile(t T, path, content string) {
	t.Helper()
	n.write(t, path, []byte(content), modeOf(content))
}

// CopyIn copies a file from beside the node into it.
func (n *Node) CopyIn(t T, from, to string) {
	t.Helper()
	info, err := os.Stat(from)
	must(t, err)
	content, err := os.ReadFile(from)
	must(t, err)
	n.write(t, to, content, info.Mode().Perm())
}

func (n *Node) write(t T, path string, content []byte, mode os.FileMode) {
	t.Helper()
	n.run(t, fmt.Sprintf(`path=%s; mkdir -p "${path%%/*}"; new=$(mktemp /var/tmp/bed.XXXXXX); cat >$new; chmod %o $new; mv $new "$path"`,
		Quote(path), mode), content)
}

// InstallPackage installs the package on the running node, which does not start the agent.
func (n *Node) InstallPackage(t T) {
	t.Helper()
	n.Run(t, "dpkg -i "+PackagePath)
}
