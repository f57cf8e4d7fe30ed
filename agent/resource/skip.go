package resource

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nodeward/nodeward/agent/disk"
)

// skipped reports reasons, if there are any, without holding up the node.
func skipped(reasons ...error) error {
	if len(reasons) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrSkipped, strings.ReplaceAll(errors.Join(reasons...).Error(), "\n", "; "))
}

// unlessBooting lets an error hold up the node only for its first minutes.
func unlessBooting(err error) error {
	if disk.Booting() {
		return err
	}
	return skipped(err)
}
