package payload

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/nodeward/nodeward/agent/config"
)

// The formats.
const (
	MIME        = "mime"
	CloudConfig = "cloud-config"
	Ignition    = "ignition"
)

const (
	// Limit is EC2's on user data, before base64.
	Limit = 16 << 10
	// mergeRoom is left for the part that a provisioner adds, most of which is the CA.
	mergeRoom = 3 << 10
)

// Options say how to write user data.
type Options struct {
	Format string
	Binary Binary
	// Merged is set where EKS or Karpenter will add a part, and so must be able
	// to read the rest: plain MIME.
	Merged bool
}

// TooLarge is the error for user data that does not fit.
type TooLarge struct{ Size, Limit int }

func (e TooLarge) Error() string {
	if e.Limit < Limit {
		return fmt.Sprintf("the user data is %d bytes, over the %d of EC2's 16 KB that are left beside the provisioner's part", e.Size, e.Limit)
	}
	return fmt.Sprintf("the user data is %d bytes even with gzip, over EC2's limit of 16 KB (%d)", e.Size, e.Limit)
}

// Encode returns user data that has been read back as p's config, with no
// fault. It is text, unless only gzip makes it fit.
func (p Payload) Encode(o Options) (data []byte, err error) {
	switch {
	case o.Format == MIME:
		data, err = p.mime()
	case o.Merged:
		return nil, fmt.Errorf("the format %s cannot be merged with a provisioner's part; use --format mime, or give a managed group its own ami", o.Format)
	case o.Format == CloudConfig:
		data, err = p.cloudConfig()
	default:
		data, err = p.ignition(o.Binary)
	}
	if err != nil {
		return nil, err
	}
	limit := Limit
	if o.Merged {
		limit -= mergeRoom
	} else if len(data) > limit && o.Format != Ignition {
		data = compress(data)
	}
	if len(data) > limit {
		return nil, TooLarge{len(data), limit}
	}
	contents, err := Open(config.Layer{Name: "the output", Data: data})
	if err != nil {
		return nil, err
	}
	return data, readsAs(p.Config, contents.Layers(nil))
}

func readsAs(want config.Config, layers []config.Layer) error {
	got := config.Load(layers, config.Options{Fragment: true})
	if len(got.Faults) == 0 && !reflect.DeepEqual(got.Config, want.Clone()) {
		return errors.New("the output does not read back as the config that went in, which is a bug in nodeward-launch")
	}
	return got.Faults.Err()
}
