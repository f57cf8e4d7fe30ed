package disk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A signature is what a device says that it holds. The zero value is blank.
type signature struct {
	// kind is xfs, linux_raid_member, crypto_LUKS and so on, and usage its
	// class: filesystem, raid, crypto or other.
	kind, usage string
	label, uuid string
	// other describes content that is no single kind.
	other string
}

func (s signature) blank() bool { return s == signature{} }
func (s signature) isXFS() bool { return s.kind == "xfs" }

func (s signature) String() string {
	switch {
	case s.other != "":
		return s.other
	case s.kind == "linux_raid_member":
		return fmt.Sprintf("part of the array %q", s.label)
	case s.usage == "filesystem":
		return "a file system of type " + s.kind
	default:
		return "data of type " + s.kind
	}
}

// probe reads the signature from the device itself, never from a cache.
func (d Device) probe(ctx context.Context) (signature, error) {
	// blkid answers for a device that it cannot read as it does for a blank one.
	if err := d.readable(); err != nil {
		return signature{}, fmt.Errorf("reading %s: %w", d, err)
	}
	const nothingFound, ambivalent = 2, 8
	out, err := run(ctx, "blkid", "--probe", "--output", "udev", d.path())
	exit, _ := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return parseSignature(out), nil
	case exit != nil && exit.ExitCode() == ambivalent:
		return signature{other: "several signatures"}, nil
	case exit == nil || exit.ExitCode() != nothingFound:
		return signature{}, err
	}
	if holders := d.related("holders"); len(holders) > 0 {
		return signature{other: "part of " + holders[0].String()}, nil
	}
	return signature{}, nil
}

func (d Device) readable() error {
	file, err := os.Open(d.path())
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(io.Discard, file, 8<<10)
	return err
}

func parseSignature(out string) signature {
	values := map[string]string{}
	for line := range strings.Lines(out) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[key] = value
	}
	s := signature{kind: values["ID_FS_TYPE"], usage: values["ID_FS_USAGE"], label: values["ID_FS_LABEL"], uuid: values["ID_FS_UUID"]}
	if table := values["ID_PART_TABLE_TYPE"]; table != "" {
		return signature{other: "a " + table + " partition table"}
	}
	if s.kind == "" {
		s.other = "unknown data"
	}
	return s
}

func probeAll(ctx context.Context, disks []Device) ([]signature, error) {
	signatures := make([]signature, len(disks))
	var group errgroup.Group
	for i, d := range disks {
		group.Go(func() (err error) {
			signatures[i], err = d.probe(ctx)
			return err
		})
	}
	return signatures, group.Wait()
}

// leftAlone says why a device is not used.
func leftAlone(d Device, s signature) error {
	if s.blank() {
		return fmt.Errorf("%s is blank, but an array cannot take in a disk once it is made", d)
	}
	return fmt.Errorf("%s holds %s and is %w: to have it used, erase it with wipefs", d, s, ErrForeign)
}
