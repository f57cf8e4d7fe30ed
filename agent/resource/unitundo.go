package resource

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
)

// unitUndo has an empty note for each unit whose file was in a plan.
const unitUndo = undoNotes + "unit/"

// FormerUnits are those whose file has left the plan, and so the machine.
// systemd would let them run on, so they are stopped and disabled. One that only
// stood in for a unit of the image's is left to that.
type FormerUnits struct {
	Order
	// Except names the units whose file is in the plan.
	Except []string
}

// ID implements Resource.
func (FormerUnits) ID() ID { return "units:former" }

// Check implements Resource.
func (f FormerUnits) Check(_ context.Context, m *Machine) (*Change, error) {
	noted, err := m.notes(unitUndo)
	added, gone := without(f.Except, noted), without(noted, f.Except)
	if len(added)+len(gone) == 0 {
		return nil, skippedIf(true, err)
	}
	summary := "newly declared: " + strings.Join(added, ", ")
	if len(gone) > 0 {
		summary = "no longer declared: " + strings.Join(gone, ", ")
	}
	return &Change{Summary: summary, Apply: func(ctx context.Context) error {
		var errs []error
		for _, name := range added {
			errs = append(errs, m.mark(unitUndo+name))
		}
		for _, name := range gone {
			errs = append(errs, retire(ctx, m, name))
		}
		return skippedIf(true, errors.Join(errs...))
	}}, nil
}

func retire(ctx context.Context, m *Machine, unit string) error {
	state, err := m.Systemd.State(ctx, unit)
	if err != nil {
		return err
	}
	if state.Load == "not-found" {
		// Some releases of systemd report the missing file, having removed its links.
		_ = m.Systemd.Disable(ctx, unit)
		if !state.Stopped() && state.Active != "failed" {
			if err := m.Systemd.Stop(ctx, unit); err != nil {
				return err
			}
		}
	}
	return os.Remove(m.Path(unitUndo + unit))
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
