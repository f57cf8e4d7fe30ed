// Package view lays the agent's answers out for a person at a terminal.
package view

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/printable"
)

// Screen is where to write, and how.
type Screen struct {
	Out    io.Writer
	Colour bool
	Now    time.Time
}

type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// paint also keeps text, which may be a user's, from steering the terminal.
func (s Screen) paint(st style, text string) string {
	text = printable.Block(text)
	if !s.Colour || st == plain {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + "\x1b[0m"
}

func (s Screen) println(text string) { _, _ = fmt.Fprintln(s.Out, text) } // The reader has gone.

// maxRows keeps a status to one screen. Its JSON has everything.
const maxRows = 4

// rows writes lines under one heading, and nothing if there are none.
func (s Screen) rows(heading string, st style, lines ...string) {
	lines = strings.FieldsFunc(strings.Join(lines, "\n"), func(r rune) bool { return r == '\n' })
	if len(lines) > maxRows+1 {
		lines = append(lines[:maxRows], fmt.Sprintf("and %d more: see --json", len(lines)-maxRows))
	}
	for _, line := range lines {
		s.println(s.paint(dim, fmt.Sprintf("%-11s", heading)) + " " + s.paint(st, line))
		heading = ""
	}
}

// span is a duration to the precision that a person cares for.
func span(d time.Duration) string {
	switch d = d.Abs(); {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0fs", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0fm", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0fh", d.Hours())
	}
	return fmt.Sprintf("%.0fd", d.Hours()/24)
}

func (s Screen) when(t time.Time) string {
	if t.After(s.Now) {
		return "in " + span(t.Sub(s.Now))
	}
	return span(s.Now.Sub(t)) + " ago"
}

func each[T any](items []T, line func(T) string) (lines []string) {
	for _, item := range items {
		lines = append(lines, line(item))
	}
	return lines
}

// join puts together the parts that are not empty.
func join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}
