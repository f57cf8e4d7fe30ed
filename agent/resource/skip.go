package resource

import (
	"fmt"

	"github.com/nodeward/nodeward/agent/disk"
)

// skipped reports a reason, if there is one, without holding up the node.
func skipped(reason error) error {
	if reason == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrSkipped, reason)
}

// skippedIf is skipped for a resource that may be optional.
func skippedIf(optional bool, err error) error {
	if optional {
		return skipped(err)
	}
	return err
}

// unlessBooting lets an error hold up the node only for its first minutes.
func unlessBooting(err error) error {
	return skippedIf(!disk.Booting(), err)
}
