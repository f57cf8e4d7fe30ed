package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/api"
)

// History writes the generations, the newest last.
func (s Screen) History(history []api.Generation) {
	if len(history) == 0 {
		s.println("No config has been applied yet.")
	}
	for _, g := range history {
		fate := s.paint(plain, "good")
		if g.Current {
			fate = s.paint(green, "current")
		} else if g.Error != "" {
			fate = s.paint(red, "rolled back")
		}
		s.println(fmt.Sprintf("%s  %s  %s", s.paint(bold, fmt.Sprintf("%-3d", g.Number)), g.Time.Local().Format(time.DateTime), fate))
		s.rows("  from", plain, g.Cause)
		s.rows("  changed", plain, strings.Join(g.Keys, ", "))
		s.rows("  restarted", plain, strings.Join(g.Restarted, ", "))
		s.rows("  error", red, g.Error)
	}
}
