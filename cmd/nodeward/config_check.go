package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/nodeward/nodeward/agent/bootstrap"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/view"
)

type configCheckCmd struct {
	configInput
	output
}

func (configCheckCmd) Help() string {
	return `Files need no root, AWS or network. The exit code is 0 for a config with no fault, 1 for one with any, and 2 if a source cannot be read.

Examples:

    nodeward config check user-data.mime --kubelet-version 1.34
    nodeward config check --fragment karpenter-user-data.yaml
    terraform output -raw user_data | nodeward config check --json -`
}

// checkReport is the output of config check --json.
type checkReport struct {
	Valid bool `json:"valid"`
	// Boots says that a node would join, with any faults set aside.
	Boots  bool          `json:"boots"`
	Faults config.Faults `json:"faults"`
	// Unchecked says what else will configure the node.
	Unchecked []string `json:"unchecked,omitempty"`
}

func (c configCheckCmd) Run(ctx context.Context) error {
	// The process is brief, and would spend much of its life collecting garbage.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(256 << 20)
	layers, err := c.read(ctx)
	if err != nil {
		return err
	}
	faults, unchecked := c.load(layers).BeforeLaunch(layers)
	faults = append(faults, bootstrap.CheckScripts(layers, c.options())...)
	report := checkReport{len(faults) == 0, len(faults.Fatal()) == 0, append(config.Faults{}, faults...), unchecked}
	err = show(c.output, report, func(s view.Screen, r checkReport) { fmt.Fprint(s.Out, r) })
	return errors.Join(err, verdict(faults))
}

func (r checkReport) String() string {
	var text strings.Builder
	for _, fault := range r.Faults {
		fmt.Fprintln(&text, fault.Error())
	}
	if r.Valid {
		fmt.Fprintln(&text, "The config is valid.")
	}
	for _, what := range r.Unchecked {
		fmt.Fprintf(&text, "Not checked: %s.\n", what)
	}
	return text.String()
}

// admit writes faults to standard error, and fails if a node would not boot with them.
func admit(faults config.Faults) error {
	for _, fault := range faults {
		fmt.Fprintln(os.Stderr, fault.Error())
	}
	if len(faults.Fatal()) > 0 {
		return verdict(faults)
	}
	return nil
}

func verdict(faults config.Faults) error {
	count := fmt.Sprintf("%d faults", len(faults))
	if len(faults) == 1 {
		count = "1 fault"
	}
	switch {
	case len(faults) == 0:
		return nil
	case faults.OnlyIncomplete():
		return fmt.Errorf("%s: a node would not boot; pass --fragment if a provisioner adds the cluster's details", count)
	case len(faults.Fatal()) > 0:
		return fmt.Errorf("%s: a node would not boot", count)
	default:
		return fmt.Errorf("%s: a node would boot, but degraded", count)
	}
}
