package cri

import (
	"context"
	"time"
)

// WatchImages calls wake whenever an image is removed, or may have been while
// containerd was out of reach. It returns when ctx ends.
func (c *Client) WatchImages(ctx context.Context, socket string, wake func()) {
	for {
		c.watch(ctx, socket, wake)
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return
		}
	}
}

// watch lasts as long as one connection. Its failures are Ready's to report.
func (c *Client) watch(ctx context.Context, socket string, wake func()) {
	s, err := c.connect(socket)
	if err != nil {
		return
	}
	defer s.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	removals, ended := s.Subscribe(ctx, `topic=="/images/delete",namespace==`+namespace)
	if _, err := s.Version(ctx); err != nil {
		return
	}
	for {
		wake()
		select {
		case <-removals:
		case <-ended: //nolint:errcheck // Whatever ended it, the caller connects again.
			return
		}
	}
}
