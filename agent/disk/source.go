package disk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// label marks the file systems that nodeward makes.
const label = "nodeward"

// Why a source cannot be had.
var (
	// ErrAbsent is a device that may yet come.
	ErrAbsent = errors.New("not attached")
	// ErrForeign is a device that holds someone else's data.
	ErrForeign = errors.New("left alone")
	// ErrUnusable is a source or a mount point that this machine rules out.
	ErrUnusable = errors.New("not usable")
)

// A Source is where a file system comes from: an Array, a Disk or a Volume.
type Source interface {
	fmt.Stringer
	// survey decides what the source needs before it can be mounted at p.
	survey(ctx context.Context, p Point) (Survey, error)
	// accept takes a device that is mounted already, if it is this source.
	accept(ctx context.Context, d Device) (Survey, bool)
}

// A Survey is what Point.Survey found.
type Survey struct {
	// Mounted says that the source is where it should be.
	Mounted bool
	// Format says that there is no file system yet, so that Prepare makes one.
	Format bool
	// Remarks are the faults that do not keep the source from use.
	Remarks []error

	// device has the file system, or is to get it. assemble, if set, makes it.
	device   Device
	assemble func(ctx context.Context, uuid string) (Device, error)
	// mkfs holds arguments for mkfs.xfs.
	mkfs []string
}

// Disk is one instance store disk, by its serial.
type Disk string

func (d Disk) String() string { return "instance store disk " + string(d) }

func (d Disk) accept(_ context.Context, mounted Device) (Survey, bool) {
	return Survey{}, mounted.Serial() == string(d)
}

func (d Disk) survey(ctx context.Context, p Point) (Survey, error) {
	disks := nvmeDisks(p.Root)
	i := slices.IndexFunc(disks, func(device Device) bool { return device.Serial() == string(d) })
	if i < 0 {
		return Survey{}, fmt.Errorf("%s is %w", d, ErrAbsent)
	}
	return surveyDevice(ctx, p, disks[i], func(s signature) bool {
		// nodeadm's have no label: they are known by having been found at p.
		return s.isXFS() && (s.label == label || s.label == "" && strings.HasSuffix(p.source(), "_"+string(d)))
	})
}

// surveyDevice is the rule for a single device: format it if blank, mount it if
// ours, and otherwise leave it alone.
func surveyDevice(ctx context.Context, p Point, d Device, ours func(signature) bool) (Survey, error) {
	s, err := d.probe(ctx)
	switch {
	case err != nil:
		return Survey{}, err
	case s.blank():
		return Survey{Format: true, device: d}, nil
	case p.halfMade(s):
		return Survey{Format: true, device: d, mkfs: []string{"-f"}}, nil
	case ours(s):
		return Survey{device: d}, nil
	}
	return Survey{}, leftAlone(d, s)
}
