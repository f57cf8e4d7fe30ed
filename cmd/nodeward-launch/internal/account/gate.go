package account

import (
	"bytes"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/nodeward/nodeward/agent/cloud"
)

const (
	// maxCalls bounds the calls in flight, well below EC2's burst allowance.
	maxCalls = 8
	// maxReply is where a reply is cut off.
	maxReply = 32 << 20
)

// gate bounds the calls in flight, and reads each reply whole, so that one that
// is cut short or empty is tried again. The SDK would give up on the first, and
// read the second as a list with nothing more in it.
type gate struct {
	client aws.HTTPClient
	slots  chan struct{}
}

func (g gate) Do(r *http.Request) (*http.Response, error) {
	g.slots <- struct{}{}
	defer func() { <-g.slots }()
	reply, err := g.client.Do(r)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReply))
	if err != nil {
		return nil, err
	}
	if len(body) == 0 && reply.StatusCode == http.StatusOK && r.Method != http.MethodPut {
		return nil, cloud.ErrEmpty
	}
	reply.Body = io.NopCloser(bytes.NewReader(body))
	return reply, nil
}
