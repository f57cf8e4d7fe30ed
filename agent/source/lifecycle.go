package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
)

// NoticeInterval is how often to call Notices, as AWS advises.
const NoticeInterval = 5 * time.Second

// Kind is a kind of notice, spelt to serve as an Event's reason.
type Kind string

// The kinds of notice, the most pressing first.
const (
	SpotInterruption        Kind = "SpotInterruption"
	AutoScalingTermination  Kind = "AutoScalingTermination"
	RebalanceRecommendation Kind = "RebalanceRecommendation"
	ScheduledMaintenance    Kind = "ScheduledMaintenance"
)

// A Notice is EC2's word that the instance will, or may, go away.
type Notice struct {
	Kind Kind `json:"kind"`
	// Time is when it happens, or for a recommendation when it was made.
	Time   time.Time `json:"time,omitzero"`
	Detail string    `json:"detail"`
}

// Action returns what config wants done about the notice.
func (n Notice) Action(lifecycle config.Lifecycle) config.Action {
	return cmp.Or(map[Kind]config.Action{
		SpotInterruption:        lifecycle.SpotInterruption,
		AutoScalingTermination:  lifecycle.AutoScalingTermination,
		RebalanceRecommendation: lifecycle.RebalanceRecommendation,
		ScheduledMaintenance:    lifecycle.ScheduledMaintenance,
	}[n.Kind], config.ActionReport)
}

const (
	targetStatePath = "autoscaling/target-lifecycle-state"
	warmPrefix      = "Warmed:"
)

// Warmed reports whether the instance is bound for a warm pool, not for service.
func Warmed(ctx context.Context, client *cloud.Client) (bool, error) {
	state, err := client.Metadata(ctx, targetStatePath)
	if errors.Is(err, cloud.ErrNotFound) {
		return false, nil // It is in no Auto Scaling group.
	}
	return strings.HasPrefix(state, warmPrefix), err
}

// Lifecycle follows EC2's notices. It is for one goroutine at a time.
type Lifecycle struct {
	client  *cloud.Client
	polls   int
	signals []signal
}

type signal struct {
	path string
	// every is the number of polls from one read to the next.
	every int
	parse func(text string) ([]Notice, error)

	notices []Notice
	failed  bool
	// missed says that the last read found nothing where there had been notices.
	missed bool
}

// NewLifecycle returns a Lifecycle that knows of no notice yet.
func NewLifecycle(client *cloud.Client) *Lifecycle {
	return &Lifecycle{client: client, signals: []signal{
		{path: "spot/instance-action", every: 1, parse: parseSpot},
		{path: targetStatePath, every: 2, parse: parseTargetState},
		{path: "events/recommendations/rebalance", every: 1, parse: parseRebalance},
		{path: "events/maintenance/scheduled", every: 24, parse: parseMaintenance},
	}}
}

// Notices returns the notices in force, the most pressing first. Where a read
// fails the last answer stands, and comes with the error. It takes two 404s
// in a row to withdraw a notice.
func (l *Lifecycle) Notices(ctx context.Context) (notices []Notice, err error) {
	for i := range l.signals {
		s := &l.signals[i]
		if l.polls%s.every == 0 || s.failed || s.missed {
			readErr := s.read(ctx, l.client)
			s.failed, err = readErr != nil, cmp.Or(err, readErr)
		}
		notices = append(notices, s.notices...)
	}
	l.polls++
	return notices, err
}

func (s *signal) read(ctx context.Context, client *cloud.Client) error {
	text, err := client.Metadata(ctx, s.path)
	absent := errors.Is(err, cloud.ErrNotFound)
	if absent && s.missed {
		s.notices = nil
	}
	s.missed = absent && len(s.notices) > 0
	if absent {
		return nil
	} else if err != nil {
		return err
	}
	notices, err := s.parse(text)
	if err != nil {
		return fmt.Errorf("reading %s from IMDS: %w", s.path, err)
	}
	s.notices = notices
	return nil
}

func parseTargetState(state string) ([]Notice, error) {
	if strings.TrimPrefix(state, warmPrefix) != "Terminated" {
		return nil, nil
	}
	return []Notice{{Kind: AutoScalingTermination, Detail: "Auto Scaling is terminating the instance"}}, nil
}

func parseSpot(text string) ([]Notice, error) {
	var notice struct {
		Action string
		Time   time.Time
	}
	err := json.Unmarshal([]byte(text), &notice)
	detail := fmt.Sprintf("EC2 will %s the Spot Instance at %s", notice.Action, notice.Time.Format(time.RFC3339))
	return []Notice{{SpotInterruption, notice.Time, detail}}, err
}

func parseRebalance(text string) ([]Notice, error) {
	var notice struct{ NoticeTime time.Time }
	err := json.Unmarshal([]byte(text), &notice)
	return []Notice{{RebalanceRecommendation, notice.NoticeTime, "the Spot Instance is at high risk of interruption"}}, err
}

func parseMaintenance(text string) (notices []Notice, err error) {
	var events []struct{ Code, State, NotBefore string }
	if err := json.Unmarshal([]byte(text), &events); err != nil {
		return nil, err
	}
	for _, event := range events {
		if event.State == "completed" || event.State == "canceled" {
			continue
		}
		// A time in another form is no reason to keep quiet about the event.
		start, _ := time.Parse("2 Jan 2006 15:04:05 GMT", event.NotBefore)
		notices = append(notices, Notice{ScheduledMaintenance, start, "EC2 has scheduled " + event.Code + " for " + event.NotBefore})
	}
	return notices, nil
}
