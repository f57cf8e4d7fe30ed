// Package e2e tests the built package on real nodes. docs/testing.md tells how.
package e2e

import (
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

func TestMain(m *testing.M) { bed.Main(m) }
