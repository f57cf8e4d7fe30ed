package view

import (
	"strings"

	"github.com/nodeward/nodeward/agent/api"
)

// Diff writes a unified diff, and then what it would restart.
func (s Screen) Diff(d api.Differences) {
	for _, overlay := range d.Overlays {
		s.println(s.paint(dim, overlay.Resource+": kept edits ("+overlay.Summary+")"))
		s.unified(overlay.Diff)
	}
	for _, change := range d.Changes {
		s.println(s.paint(bold, change.Resource+": "+change.Summary))
		s.unified(change.Diff)
	}
	switch {
	case len(d.Restarts) > 0:
		s.println(s.paint(yellow, "Would restart: "+strings.Join(d.Restarts, ", ")))
	case len(d.Changes) > 0:
		s.println("Would restart nothing.")
	default:
		s.println("Nothing would change.")
	}
	if len(d.Pending) > 0 {
		s.println(s.paint(cyan, "Pending until the next boot: "+strings.Join(d.Pending, "; ")))
	}
}

func (s Screen) unified(diff string) {
	for line := range strings.Lines(diff) {
		s.println(s.paint(map[byte]style{'+': green, '-': red, '@': cyan}[line[0]], strings.TrimSuffix(line, "\n")))
	}
}
