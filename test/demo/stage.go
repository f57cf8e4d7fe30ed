package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
)

// stage prints the demo, and stands in for a test as far as the bed is concerned.
type stage struct {
	watched  bool // on a terminal: in colour, and at the pace of a reader
	scenes   int
	failed   bool
	cleanups []func()
}

// perform runs a play to its end or its first failure, and returns the exit code.
func perform(play func(*stage)) int {
	s := &stage{watched: term.IsTerminal(int(os.Stdout.Fd()))}
	untilFatal(func() { play(s) })
	for _, cleanup := range slices.Backward(s.cleanups) {
		untilFatal(cleanup)
	}
	if s.failed {
		return 1
	}
	return 0
}

func untilFatal(run func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		run()
	}()
	<-done
}

func (s *stage) Helper()                         {}
func (s *stage) Failed() bool                    { return s.failed }
func (s *stage) Cleanup(cleanup func())          { s.cleanups = append(s.cleanups, cleanup) }
func (s *stage) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (s *stage) Fatalf(format string, args ...any) {
	s.Logf("The demo failed: "+format, args...)
	s.failed = true
	runtime.Goexit()
}

const bold, faint, green, cyan = 1, 2, 32, 36

func (s *stage) print(style int, text string) {
	if s.watched && os.Getenv("NO_COLOR") == "" {
		text = fmt.Sprintf("\x1b[%dm%s\x1b[0m", style, text)
	}
	fmt.Println(text)
}

func (s *stage) scene(title, aside string) {
	if s.watched && s.scenes > 0 {
		time.Sleep(2 * time.Second)
	}
	s.scenes++
	fmt.Println()
	s.print(bold, fmt.Sprintf("%d. %s", s.scenes, title))
	if aside != "" {
		s.print(faint, "   "+aside)
	}
	fmt.Println()
}

// show prints what was done, and what that printed.
func (s *stage) show(action, output string) {
	s.print(cyan, "   "+action)
	for line := range strings.Lines(output) {
		fmt.Println("     " + strings.TrimRight(line, "\n"))
	}
}

func (s *stage) timed(outcome string, run func()) {
	start := time.Now()
	run()
	s.print(green, fmt.Sprintf("   ✓ %s after %v", outcome, time.Since(start).Round(time.Millisecond)))
}
