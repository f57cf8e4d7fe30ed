package resource

import (
	"context"
	"strings"
)

// Image is the pause image: present in containerd, unpacked, known to the CRI,
// and pinned against kubelet's garbage collection.
type Image struct {
	Order
	// Socket is containerd's.
	Socket string
	// Name is the reference in containerd's config. One without a tag means :latest.
	Name string
	// Snapshotter is the one that the CRI uses. Empty means overlayfs.
	Snapshotter string
	// Archive is the path of a tar to import. With none, Name is pulled, by way
	// of the registry's hosts.toml, and from ECR with the node's credentials.
	Archive string
}

// Images is containerd's image store.
type Images interface {
	// Lacks says what is not yet true of the image: nothing, when all is.
	Lacks(ctx context.Context, image Image) ([]string, error)
	// Provide makes it true.
	Provide(ctx context.Context, image Image) error
}

// ImageID returns the ID of the Image with this name.
func ImageID(name string) ID { return ID("image:" + name) }

// ID implements Resource.
func (i Image) ID() ID { return ImageID(i.Name) }

// Check implements Resource.
func (i Image) Check(ctx context.Context, m *Machine) (*Change, error) {
	lacks, err := m.Images.Lacks(ctx, i)
	if err != nil || len(lacks) == 0 {
		return nil, err
	}
	return &Change{
		Summary: strings.Join(lacks, ", "),
		Apply:   func(ctx context.Context) error { return m.Images.Provide(ctx, i) },
	}, nil
}
