package disk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// arrayName is nodeadm's name for the array, so that each takes the other's.
const (
	arrayName = "kubernetes"
	arrayPath = "/dev/md/" + arrayName
)

// Array is all instance store disks as one device. One that exists is taken as
// it is, whatever its level.
type Array struct {
	// Level is 0 or 10.
	Level int
}

func (a Array) String() string { return fmt.Sprintf("RAID%d array", a.Level) }

func (a Array) accept(ctx context.Context, md Device) (Survey, bool) {
	members := md.related("slaves")
	if md.attribute("md/level") == "" {
		return Survey{}, false
	}
	var survey Survey
	if lost := md.attribute("md/degraded"); lost != "" && lost != "0" {
		survey.Remarks = append(survey.Remarks, fmt.Errorf("the array %s has lost %s of its disks: replace the instance", md, lost))
	}
	disks, _ := scanInstanceStore(md.root)
	for _, d := range disks {
		if !slices.Contains(members, d) {
			s, err := d.probe(ctx)
			if err == nil {
				err = leftAlone(d, s)
			}
			survey.Remarks = append(survey.Remarks, err)
		}
	}
	return survey, slices.ContainsFunc(members, func(d Device) bool { return slices.Contains(disks, d) })
}

func (a Array) survey(ctx context.Context, p Point) (Survey, error) {
	disks, err := InstanceStore(ctx, p.Root)
	if err != nil {
		return Survey{}, err
	}
	// udev assembles what it finds. Let it finish, so as not to race it.
	_ = await(ctx, func() bool { return !slices.ContainsFunc(disks, func(d Device) bool { return !d.seenByUdev() }) })
	signatures, err := probeAll(ctx, disks)
	if err != nil {
		return Survey{}, err
	}
	var members, free, halfMade []Device
	var remarks []error
	var uuid string
	for i, s := range signatures {
		switch d := disks[i]; {
		case s.blank():
			free = append(free, d)
		case p.halfMade(s):
			free, halfMade = append(free, d), append(halfMade, d)
		case s.kind != "linux_raid_member" || s.label != arrayName && !strings.HasSuffix(s.label, ":"+arrayName):
			remarks = append(remarks, leftAlone(d, s))
		case uuid != "" && uuid != s.uuid:
			return Survey{}, fmt.Errorf("%s and %s are of two arrays named %s: erase one with wipefs", members[0], d, arrayName)
		default:
			members, uuid = append(members, d), s.uuid
		}
	}
	if len(members) > 0 {
		return a.surveyExisting(ctx, p, members)
	}
	if need := map[int]int{0: 1, 10: 4}[a.Level]; len(free) < need {
		few := fmt.Errorf("%w: RAID%d takes %d or more blank instance store disks, and there are %d", ErrUnusable, a.Level, need, len(free))
		return Survey{}, errors.Join(append([]error{few}, remarks...)...)
	}
	// What shows through a new array is a leftover, hence -f.
	return Survey{Format: true, mkfs: []string{"-f"}, assemble: func(ctx context.Context, uuid string) (Device, error) {
		return a.create(ctx, uuid, free, halfMade)
	}}, nil
}

func (a Array) surveyExisting(ctx context.Context, p Point, members []Device) (Survey, error) {
	if md, ok := running(members); ok {
		return surveyDevice(ctx, p, md, signature.isXFS)
	}
	return Survey{assemble: func(ctx context.Context, _ string) (Device, error) {
		if err := release(ctx, members); err != nil {
			return Device{}, err
		}
		md, err := mdadm(ctx, members, "--assemble", arrayPath, "--run")
		if err != nil {
			err = fmt.Errorf("%w: if a disk is lost, stop and start the instance, or erase the rest with wipefs", err)
		}
		return md, err
	}}, nil
}
