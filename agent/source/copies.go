package source

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
)

// sharedInterval is the mean time between polls of a shared source. An account
// may read 40 SSM parameters a second, of which 5,000 nodes then take 17.
var sharedInterval = map[string]time.Duration{"s3": time.Minute, "ssm": 5 * time.Minute}

// NextPoll returns how long to wait before reading a Shared source again.
func NextPoll(uri string) time.Duration {
	scheme, _ := split(uri)
	return time.Duration((0.5 + rand.Float64()) * float64(sharedInterval[scheme])) //nolint:gosec // Jitter.
}

// A Copy is what a source last held. It survives a round trip through JSON, and
// may hold secrets.
type Copy struct {
	Layers []config.Layer `json:"layers,omitempty"`
	// Time is that of the last read that worked. It is zero if none has.
	Time time.Time `json:"time,omitzero"`
}

// Refresh reads the source again. With an error it returns c itself, which is
// to serve while the source is down.
func (c Copy) Refresh(ctx context.Context, client *cloud.Client, uri string) (Copy, error) {
	layers, err := Read(ctx, client, uri)
	if err != nil {
		return c, err
	}
	return Copy{layers, time.Now()}, nil
}
