package cri

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/containerd/containerd/v2/core/images"
	"github.com/containerd/containerd/v2/defaults"
	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	runtime "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/nodeward/nodeward/agent/resource"
)

const (
	pinLabel = "io.cri-containerd.pinned"
	pinned   = "pinned"

	provideTimeout = 2 * time.Minute
)

// wanted is a resource.Image in containerd's terms, and a way to containerd.
type wanted struct {
	session
	ref         reference.Named
	snapshotter string
}

func (c *Client) want(image resource.Image) (wanted, error) {
	ref, err := reference.ParseDockerRef(image.Name)
	if err != nil {
		return wanted{}, fmt.Errorf("%q is no image's name: %w", image.Name, err)
	}
	s, err := c.connect(image.Socket)
	return wanted{s, ref, cmp.Or(image.Snapshotter, defaults.DefaultSnapshotter)}, err
}

// Lacks implements resource.Images.
func (c *Client) Lacks(ctx context.Context, image resource.Image) (lacks []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	w, err := c.want(image)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	found, err := w.GetImage(ctx, w.ref.String())
	if errdefs.IsNotFound(err) {
		return []string{"missing"}, nil
	} else if err != nil {
		return nil, fmt.Errorf("looking for the image %s: %w", w.ref, err)
	}
	// An error here is content that has gone, which Provide brings back.
	if unpacked, _ := found.IsUnpacked(ctx, w.snapshotter); !unpacked {
		lacks = append(lacks, "not unpacked in "+w.snapshotter)
	}
	if found.Labels()[pinLabel] != pinned {
		lacks = append(lacks, "not pinned")
	}
	known, err := w.knownToCRI(ctx)
	if !known {
		lacks = append(lacks, "unknown to the CRI")
	}
	return lacks, err
}

// Provide implements resource.Images. It fetches nothing that containerd has.
func (c *Client) Provide(ctx context.Context, image resource.Image) error {
	ctx, cancel := context.WithTimeout(ctx, provideTimeout)
	defer cancel()
	w, err := c.want(image)
	if err != nil {
		return err
	}
	defer w.Close()
	if w.unpack(ctx) != nil {
		if image.Archive != "" {
			err = w.load(ctx, c.path(image.Archive))
		} else {
			err = w.pull(ctx, c.logins)
		}
		if err != nil {
			return err
		}
	}
	return w.pin(ctx)
}

func (w wanted) unpack(ctx context.Context) error {
	image, err := w.GetImage(ctx, w.ref.String())
	if err != nil {
		return err
	}
	if unpacked, _ := image.IsUnpacked(ctx, w.snapshotter); unpacked {
		return nil
	}
	return image.Unpack(ctx, w.snapshotter)
}

// pin returns once the CRI, which learns of images from events, has caught up.
func (w wanted) pin(ctx context.Context) error {
	record := images.Image{Name: w.ref.String(), Labels: map[string]string{pinLabel: pinned}}
	if _, err := w.ImageService().Update(ctx, record, "labels."+pinLabel); err != nil {
		return fmt.Errorf("pinning the image %s: %w", w.ref, err)
	}
	for wait := time.Millisecond; wait < probeTimeout; wait *= 2 {
		if known, err := w.knownToCRI(ctx); known || err != nil {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return fmt.Errorf("containerd has the image %s, but its CRI does not take it: see journalctl -u containerd", w.ref)
}

func (w wanted) knownToCRI(ctx context.Context) (bool, error) {
	reply, err := w.images.ImageStatus(ctx, &runtime.ImageStatusRequest{Image: &runtime.ImageSpec{Image: w.ref.String()}})
	if err != nil {
		return false, fmt.Errorf("asking the CRI for the image %s: %w", w.ref, err)
	}
	return reply.Image != nil, nil
}
