package resource

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// EFA is the presence of Elastic Fabric Adapters, each with its driver. Nothing
// on the node can bring that about, so it is only ever reported.
type EFA struct{ Order }

// ID implements Resource.
func (EFA) ID() ID { return "device:efa" }

// Check implements Resource.
func (EFA) Check(_ context.Context, m *Machine) (*Change, error) {
	devices, _ := filepath.Glob(m.Path("/sys/bus/pci/devices/*"))
	found := false
	for _, device := range devices {
		// Amazon's vendor ID, and the devices efa0 and up.
		if alias, _ := os.ReadFile(device + "/modalias"); !strings.HasPrefix(string(alias), "pci:v00001D0Fd0000EFA") {
			continue
		}
		found = true
		if _, err := os.Lstat(device + "/driver"); err != nil {
			return nil, fmt.Errorf("%w: the EFA at %s has no driver: build the image with AWS's EFA installer", ErrSkipped, filepath.Base(device))
		}
	}
	if !found {
		return nil, fmt.Errorf("%w: host.efa is set, but the instance has no EFA: launch it with an interface of type efa", ErrSkipped)
	}
	return nil, nil
}
