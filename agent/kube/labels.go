package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/nodeward/nodeward/agent/resource"
)

// labelsAnnotation holds, as JSON, the labels that nodeward last asked for. It
// is on the Node so that it changes with them, and goes when they do.
const labelsAnnotation = "nodeward.dev/labels"

// Labels implements resource.Node.
func (c *Client) Labels(ctx context.Context) (present, asked map[string]string, err error) {
	n, err := c.getNode(ctx)
	if json.Unmarshal([]byte(n.Metadata.Annotations[labelsAnnotation]), &asked) != nil {
		asked = nil
	}
	return n.Metadata.Labels, asked, err
}

// Relabel implements resource.Node.
func (c *Client) Relabel(ctx context.Context, changes map[string]*string, asked map[string]string) error {
	record, _ := json.Marshal(asked)
	metadata := object{"annotations": object{labelsAnnotation: string(record)}}
	if len(changes) > 0 { // A null would remove every label.
		metadata["labels"] = changes
	}
	err := c.patch(ctx, c.nodePath(), mergePatch, object{"metadata": metadata})
	if code := Code(err); code == http.StatusForbidden || code == http.StatusUnprocessableEntity {
		err = fmt.Errorf("%w: %w", resource.ErrSkipped, err)
	}
	if err != nil {
		return fmt.Errorf("labelling the Node %s: %w", c.node, unregistered(err))
	}
	return nil
}
