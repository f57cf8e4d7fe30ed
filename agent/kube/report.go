package kube

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/nodeward/nodeward/agent/printable"
)

// GenerationAnnotation holds the generation that the node runs.
const GenerationAnnotation = "nodeward.dev/generation"

// maxMessage bounds a message, since every watcher of Nodes is sent it.
const maxMessage = 1024

// A Condition is one of the Node's.
type Condition struct {
	Type            string
	Status          bool
	Reason, Message string
}

type condition struct {
	Type               string `json:"type"`
	Status             string `json:"status"`
	Reason             string `json:"reason"`
	Message            string `json:"message"`
	LastHeartbeatTime  string `json:"lastHeartbeatTime"`
	LastTransitionTime string `json:"lastTransitionTime"`
}

// SetCondition writes the condition unless the Node has it, and leaves the others.
func (c *Client) SetCondition(ctx context.Context, want Condition) error {
	n, err := c.getNode(ctx)
	if err != nil {
		return err
	}
	next := condition{want.Type, "False", want.Reason, printable.Clip(want.Message, maxMessage), now(), now()}
	if want.Status {
		next.Status = "True"
	}
	for _, have := range n.Status.Conditions {
		if have.Type == next.Type && have.Status == next.Status {
			if have.Reason == next.Reason && have.Message == next.Message {
				return nil
			}
			next.LastTransitionTime = have.LastTransitionTime
		}
	}
	if err := c.patch(ctx, c.nodePath()+"/status", strategicPatch, object{"status": object{"conditions": []condition{next}}}); err != nil {
		return fmt.Errorf("setting the Node's condition %s: %w", want.Type, err)
	}
	return nil
}

// SetGeneration writes the GenerationAnnotation.
func (c *Client) SetGeneration(ctx context.Context, generation string) error {
	patch := object{"metadata": object{"annotations": object{GenerationAnnotation: generation}}}
	if err := c.patch(ctx, c.nodePath(), mergePatch, patch); err != nil {
		return fmt.Errorf("annotating the Node %s: %w", c.node, unregistered(err))
	}
	return nil
}

// EventType says whether an Event needs attention.
type EventType string

// The types of Event.
const (
	Normal  EventType = "Normal"
	Warning EventType = "Warning"
)

// Each reason has a budget of its own, so that a storm of repairs cannot crowd
// out a Spot notice.
const (
	eventBurst    = 5
	eventInterval = 5 * time.Minute
)

// Event records an Event about the Node, or drops it if there have been too many
// with this reason. One that fails costs nothing, and can be sent again.
func (c *Client) Event(ctx context.Context, kind EventType, reason, message string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.events[reason] == nil {
		c.events[reason] = rate.NewLimiter(rate.Every(eventInterval), eventBurst)
	}
	if c.events[reason].Tokens() < 1 {
		return nil
	}
	err := c.post(ctx, "/api/v1/namespaces/default/events", object{
		"metadata": object{"name": fmt.Sprintf("%s.%x", c.node, time.Now().UnixNano())},
		// kubectl describe finds a Node's Events by its name in the place of the UID.
		"involvedObject": object{"kind": "Node", "name": c.node, "uid": c.node},
		"source":         object{"component": "nodeward", "host": c.node},
		"type":           kind, "reason": reason, "message": printable.Clip(message, maxMessage),
		"count": 1, "firstTimestamp": now(), "lastTimestamp": now(),
	})
	if err != nil {
		return fmt.Errorf("recording the Event %s: %w", reason, err)
	}
	c.events[reason].Allow()
	return nil
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }
