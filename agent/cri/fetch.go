package cri

import (
	"context"
	"errors"
	"fmt"
	"os"

	containerd "github.com/containerd/containerd/v2/client"
	"github.com/distribution/reference"
	"google.golang.org/grpc/status"
	runtime "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// load imports the archive, and unpacks its image under the wanted name,
// whichever name the archive has for it.
func (w wanted) load(ctx context.Context, path string) error {
	archive, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("importing the pause image: %w", err)
	}
	defer archive.Close()
	found, err := w.Import(ctx, archive, containerd.WithImageLabels(map[string]string{pinLabel: pinned}))
	if err == nil && len(found) == 0 {
		err = errors.New("it holds no named image")
	}
	if err != nil {
		return fmt.Errorf("importing %s: %w", path, err)
	}
	if _, err := w.ImageService().Get(ctx, w.ref.String()); err != nil {
		found[0].Name = w.ref.String()
		if _, err := w.ImageService().Create(ctx, found[0]); err != nil {
			return fmt.Errorf("naming the image of %s: %w", path, err)
		}
	}
	if err := w.unpack(ctx); err != nil {
		return fmt.Errorf("unpacking %s in the snapshotter %s: %w", w.ref, w.snapshotter, err)
	}
	return nil
}

// pull goes through the CRI, and so by the mirrors, the proxy and the
// snapshotter that pods' images do.
func (w wanted) pull(ctx context.Context, logins Logins) error {
	request := &runtime.PullImageRequest{Image: &runtime.ImageSpec{Image: w.ref.String()}}
	host := reference.Domain(w.ref)
	// Without a login a mirror may still have the image.
	username, password, loginErr := logins.RegistryLogin(ctx, host)
	if username != "" {
		// The address keeps containerd from offering the password to a mirror.
		request.Auth = &runtime.AuthConfig{Username: username, Password: password, ServerAddress: "https://" + host}
	}
	if _, err := w.images.PullImage(ctx, request); err != nil {
		return errors.Join(loginErr, fmt.Errorf("pulling the pause image: %s", status.Convert(err).Message()))
	}
	return nil
}
