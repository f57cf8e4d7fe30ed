package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/api"
)

// Status writes one screen, with a row only for what there is something to say of.
func (s Screen) Status(status api.Status) {
	tone := map[api.State]style{api.Ready: green, api.Waiting: cyan, api.Degraded: yellow, api.Failed: red}[status.State]
	reason := status.Reason
	if status.State == api.Degraded {
		reason = "" // It is the first of the problems.
	}
	s.rows("State", tone, join(": ", string(status.State), reason))
	s.rows("Problems", yellow, each(status.Problems, func(p api.Problem) string {
		if p.Kind == "rejected" || status.State == api.Failed && strings.HasSuffix(p.Message, reason) {
			return ""
		}
		return p.Message
	})...)
	if r := status.Rejected; r != nil && !strings.HasSuffix(reason, r.Error) {
		s.rows("Rejected", yellow, s.rejection(r)...)
	}
	s.rows("Notices", yellow, each(status.Notices, func(n api.Notice) string { return n.Detail + " (" + n.Action + ")" })...)
	s.rows("Node", plain, join(", ", status.Node, status.Instance, "nodeward "+status.Version))
	if status.Generation != 0 {
		s.rows("Generation", plain, fmt.Sprint(status.Generation))
	}
	if c := status.Change; c != nil {
		s.rows("Change", cyan, join(", ", "from "+c.Cause+": "+c.Stage, s.optional("", c.At)))
	}
	s.rows("Paused", cyan, s.optional("ends ", status.PausedUntil))
	s.rows("Pending", cyan, status.Pending...)
	for _, d := range status.Daemons {
		health := "not serving"
		if d.Healthy {
			health = "healthy"
		}
		s.rows(d.Name, plain, join(", ", d.Version, d.State, health, s.optional("started ", d.Since)))
	}
	s.rows("Checks", plain, strings.Join(each(status.Checks, func(c api.Check) string {
		if c.Error != "" {
			return c.Name + " FAILING"
		}
		return c.Name + " ok"
	}), ", "))
	s.rows("Sources", plain, each(status.Sources, func(source api.Source) string {
		return join(", ", source.URI, s.optional("read ", source.Read), source.Error)
	})...)
	s.rows("Drift", yellow, each(status.Drift, func(d api.Drift) string { return fmt.Sprintf("%s: %s (%s)", d.Resource, d.What, d.Why) })...)
	s.rows("Kept edits", plain, each(status.Overlays, func(o api.Overlay) string {
		return fmt.Sprintf("%s (%s, keys: %d): see nodeward diff", o.Path, o.By, len(o.Keys))
	})...)
	if len(status.Timeline) > 1 {
		s.rows("Boot", plain, strings.Join(each(status.Timeline[1:], func(m api.Milestone) string {
			return m.Name + " " + span(m.Time.Sub(status.Timeline[0].Time))
		}), ", "))
	}
}

func (s Screen) rejection(r *api.Rejection) []string {
	fate := "refused"
	if r.RolledBack {
		fate = "rolled back"
	}
	return []string{join(", ", r.Cause+": "+fate, s.optional("to be tried again ", r.Retry)), r.Error}
}

func (s Screen) optional(prefix string, t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return prefix + s.when(t)
}
