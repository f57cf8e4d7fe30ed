package bed

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// command runs a program to its end and returns what it printed.
func command(argv ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", strings.Join(argv, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// Host runs a program beside the nodes, in the bed's own network, and returns what it printed.
func Host(t T, argv ...string) string {
	t.Helper()
	out, err := command(argv...)
	must(t, err)
	return out
}

// process is a program that runs in the background and appends its output to a log.
type process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

func spawn(log string, argv ...string) (*process, error) {
	out, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer out.Close()

	p := &process{cmd: exec.Command(argv[0], argv[1:]...), log: log, exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = out, out
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // Its end shows in cmd.ProcessState.
		close(p.exited)
	}()
	return p, nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.exited
}

// mustRun fails the test if the process has ended, so that nobody waits for it in vain.
func (p *process) mustRun(t T) {
	t.Helper()
	select {
	case <-p.exited:
		t.Fatalf("test bed: %s ended (%v):\n%s", p.cmd.Path, p.cmd.ProcessState, p.tail())
	default:
	}
}

var terminalCodes = regexp.MustCompile(`\r|\x1b(\[[0-9;?]*)?[a-zA-Z]`)

func readLog(path string) (string, error) {
	out, err := os.ReadFile(path)
	return terminalCodes.ReplaceAllString(string(out), ""), err
}

func (p *process) tail() string {
	out, _ := readLog(p.log) // This is only a courtesy to a test that has failed.
	lines := strings.Split(strings.TrimSpace(out), "\n")
	keep := 15
	if strings.Contains(out, "Kernel panic") {
		keep = 100
	}
	return strings.Join(lines[max(0, len(lines)-keep):], "\n")
}

// Start runs a server beside the nodes until the test ends, and shows its log if the test fails.
// Nodes reach it at [HostIP].
func Start(t T, argv ...string) {
	t.Helper()
	p, err := spawn(tempDir(t, "server")+"/log", argv...)
	must(t, err)
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			t.Logf("log of %s:\n%s", argv[0], p.tail())
		}
	})
}

func tempDir(t T, prefix string) string {
	t.Helper()
	dir, err := os.MkdirTemp(scratch, prefix+"-")
	must(t, err)
	return dir
}
