package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/nodeward/nodeward/agent/config"
)

// ErrNotRegistered says that the API server took the node's identity, and that
// kubelet has not yet made the Node or its Lease.
var ErrNotRegistered = errors.New("kubelet has not registered the Node")

type metadata struct {
	Name, Namespace, UID, ResourceVersion string
	Labels, Annotations                   map[string]string
	DeletionTimestamp                     *time.Time
	OwnerReferences                       []struct{ Kind string }
}

type node struct {
	Metadata metadata
	Spec     struct{ Unschedulable bool }
	Status   struct{ Conditions []condition }
}

func (c *Client) nodePath() string { return "/api/v1/nodes/" + url.PathEscape(c.node) }

func unregistered(err error) error {
	// Only a reply with a message is the API server's own.
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Code == http.StatusNotFound && refusal.Message != "" {
		return ErrNotRegistered
	}
	return err
}

func (c *Client) getNode(ctx context.Context) (n node, err error) {
	if err := c.get(ctx, c.nodePath(), &n); err != nil {
		return n, fmt.Errorf("reading the Node %s: %w", c.node, unregistered(err))
	}
	return n, nil
}

// Registered returns nil if the Node exists.
func (c *Client) Registered(ctx context.Context) error {
	_, err := c.getNode(ctx)
	return err
}

// Ping returns nil if the API server knows this node's identity and lets it
// read its own Node, whether or not there is one yet.
func (c *Client) Ping(ctx context.Context) error {
	if err := c.Registered(ctx); !errors.Is(err, ErrNotRegistered) {
		return err
	}
	return nil
}

// LeaseLife is how long the control plane waits for kubelet to renew its Lease.
const LeaseLife = 40 * time.Second

// LeaseRenewed returns when, by this machine's clock, kubelet last renewed its
// Lease. It does so every ten seconds, once the Node exists.
func (c *Client) LeaseRenewed(ctx context.Context) (time.Time, error) {
	var lease struct{ Spec struct{ RenewTime time.Time } }
	if err := c.get(ctx, "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/"+url.PathEscape(c.node), &lease); err != nil {
		return time.Time{}, fmt.Errorf("reading the Lease of %s: %w", c.node, unregistered(err))
	}
	return lease.Spec.RenewTime, nil
}

// Version returns the API server's release.
func (c *Client) Version(ctx context.Context) (config.Version, error) {
	var version struct{ GitVersion string }
	if err := c.get(ctx, "/version", &version); err != nil {
		return config.Version{}, fmt.Errorf("reading the API server's version: %w", err)
	}
	return config.ParseVersion(version.GitVersion)
}
