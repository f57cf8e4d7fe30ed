package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"golang.org/x/sync/errgroup"
)

// CordonAnnotation marks a cordon as nodeward's, and holds its reason.
const CordonAnnotation = "nodeward.dev/cordoned"

const evictionsAtOnce = 8

// Cordon keeps new pods off the node. A cordon that is already there stays its
// owner's.
func (c *Client) Cordon(ctx context.Context, reason string) error {
	return c.setCordon(ctx, &reason, func(n node) bool { return !n.Spec.Unschedulable })
}

// Uncordon lifts a cordon that Cordon made, and no other.
func (c *Client) Uncordon(ctx context.Context) error {
	return c.setCordon(ctx, nil, func(n node) bool { return n.Metadata.Annotations[CordonAnnotation] != "" })
}

// setCordon writes only to the very version of the Node for which due said yes.
func (c *Client) setCordon(ctx context.Context, reason *string, due func(node) bool) error {
	for attempt := 1; ; attempt++ {
		n, err := c.getNode(ctx)
		if err != nil || !due(n) {
			return err
		}
		err = c.patch(ctx, c.nodePath(), mergePatch, object{
			"metadata": object{"resourceVersion": n.Metadata.ResourceVersion, "annotations": object{CordonAnnotation: reason}},
			"spec":     object{"unschedulable": reason != nil},
		})
		if err == nil {
			return nil
		} else if Code(err) != http.StatusConflict || attempt == 3 {
			return fmt.Errorf("changing the cordon of %s: %w", c.node, err)
		}
	}
}

type pod struct {
	Metadata metadata
	Status   struct{ Phase string }
}

// stays reports whether evicting the pod would achieve nothing.
func (p pod) stays() bool {
	for _, owner := range p.Metadata.OwnerReferences {
		if owner.Kind == "DaemonSet" {
			return true
		}
	}
	_, static := p.Metadata.Annotations["kubernetes.io/config.mirror"]
	return static || p.Status.Phase == "Succeeded" || p.Status.Phase == "Failed"
}

// Drain asks once for the eviction of each pod that can leave, and returns how
// many such pods it found: call it again until there are none. A disruption
// budget's refusal is among the errors, and stops no other eviction.
func (c *Client) Drain(ctx context.Context) (left int, err error) {
	var pods struct{ Items []pod }
	if err := c.get(ctx, "/api/v1/pods?fieldSelector="+url.QueryEscape("spec.nodeName="+c.node), &pods); err != nil {
		return 0, fmt.Errorf("listing the pods of %s: %w", c.node, err)
	}
	errs := make([]error, len(pods.Items))
	var group errgroup.Group
	group.SetLimit(evictionsAtOnce)
	for i, p := range pods.Items {
		if p.stays() {
			continue
		}
		left++
		if p.Metadata.DeletionTimestamp == nil {
			group.Go(func() error { errs[i] = c.evict(ctx, p.Metadata); return nil })
		}
	}
	_ = group.Wait()
	return left, errors.Join(errs...)
}

func (c *Client) evict(ctx context.Context, p metadata) error {
	err := c.post(ctx, "/api/v1/namespaces/"+p.Namespace+"/pods/"+p.Name+"/eviction", object{
		"apiVersion": "policy/v1", "kind": "Eviction",
		"metadata": object{"name": p.Name, "namespace": p.Namespace},
		// A StatefulSet's replacement has the same name.
		"deleteOptions": object{"preconditions": object{"uid": p.UID}},
	})
	if err != nil && Code(err) != http.StatusNotFound && Code(err) != http.StatusConflict {
		return fmt.Errorf("evicting %s/%s: %w", p.Namespace, p.Name, err)
	}
	return nil
}
