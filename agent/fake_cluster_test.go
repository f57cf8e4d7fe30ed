package agent_test

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/kube"
	"github.com/nodeward/nodeward/agent/resource"
)

// surroundings take down what the agent tells its cluster, systemd and the console.
type surroundings struct {
	mu            sync.Mutex
	apiDown       bool
	labels, asked map[string]string
	said          []string
}

func (s *surroundings) say(what string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.said = append(s.said, what)
	return nil
}

func (s *surroundings) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *surroundings) Labels(context.Context) (present, asked map[string]string, err error) {
	s.with(func() { present, asked = maps.Clone(s.labels), s.asked })
	return present, asked, nil
}

func (s *surroundings) Relabel(_ context.Context, changes map[string]*string, asked map[string]string) error {
	s.with(func() {
		for key, value := range changes {
			if delete(s.labels, key); value != nil {
				s.labels[key] = *value
			}
		}
		s.asked = asked
	})
	return nil
}

func (s *surroundings) LeaseRenewed(context.Context) (_ time.Time, err error) {
	s.with(func() {
		if s.apiDown {
			err = errors.New("connection refused")
		}
	})
	return time.Now(), err
}

func (s *surroundings) SetCondition(_ context.Context, c kube.Condition) error {
	return s.say("condition " + c.Type + " " + c.Reason)
}

func (s *surroundings) Event(_ context.Context, _ kube.EventType, reason, _ string) error {
	return s.say("event " + reason)
}

func (*surroundings) SetGeneration(context.Context, string) error { return nil }
func (*surroundings) Cordon(context.Context, string) error        { return nil }
func (*surroundings) Uncordon(context.Context) error              { return nil }
func (*surroundings) Drain(context.Context) (int, error)          { return 0, nil }

func (*surroundings) Lacks(context.Context, resource.Image) ([]string, error) { return nil, nil }
func (*surroundings) Provide(context.Context, resource.Image) error           { return nil }

func (*surroundings) Watch(resource.Plan, []string, bool) error { return nil }
func (*surroundings) Listen(string) error                       { return nil }
func (s *surroundings) Notify(message string)                   { _ = s.say("notify " + message) }
func (s *surroundings) Console(line string)                     { _ = s.say("console " + line) }

func (*surroundings) Diagnose(context.Context, config.Config, facts.Facts) string {
	return "the doctor's finding"
}
