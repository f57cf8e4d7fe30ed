package disk

import (
	"errors"
	"os"
	"strings"
	"testing"
)

const (
	ext4     = `mke2fs -q -t ext4 -E lazy_journal_init "$0"`
	plainXFS = `mkfs.xfs -q "$0"`
	dos      = `echo , | sfdisk -q --no-tell-kernel "$0"`
)

func (m *machine) refuses(source Source, kind error, words ...string) {
	m.Helper()
	survey, err := m.point().Survey(m.Context(), source)
	if err == nil || survey.Format || kind != nil && !errors.Is(err, kind) {
		m.Fatalf("%s: got %+v and %v, want the error %v", source, survey, err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			m.Errorf("%q does not say %q", err, word)
		}
	}
}

func (m *machine) takes(source Source, format bool) Survey {
	m.Helper()
	survey, err := m.point().Survey(m.Context(), source)
	if err != nil || survey.Format != format {
		m.Fatalf("%s: got %+v and %v, want Format to be %v", source, survey, err, format)
	}
	return survey
}

func TestOthersDataIsLeftAloneAndNamed(t *testing.T) {
	for says, script := range map[string]string{
		"a file system of type ext4": ext4,
		"a file system of type xfs":  plainXFS,
		"a dos partition table":      dos,
		"a gpt partition table":      `echo 'label: gpt' | sfdisk -q --no-tell-kernel "$0"`,
		"data of type swap":          `mkswap -q "$0"`,
		"data of type crypto_LUKS":   `printf 'LUKS\272\276\0\1' | dd of="$0" conv=notrunc`,
		"several signatures":         ext4 + `; printf '\1CD001\1' | dd of="$0" bs=1 seek=32768 conv=notrunc; printf _BHRfS_M | dd of="$0" bs=1 seek=65600 conv=notrunc; printf '\1' | dd of="$0" bs=1 seek=65681 conv=notrunc`,
	} {
		t.Run(says, func(t *testing.T) {
			m := newMachine(t)
			d := m.instanceStore(script)
			before := m.head(d)
			_, err := m.point().begin() // An attempt that was cut off is no licence for these.
			m.must(err)
			m.refuses(Disk("AWS1"), ErrForeign, "/dev/nvme1n1 (AWS1)", says)
			m.refuses(Array{}, ErrUnusable, "/dev/nvme1n1 (AWS1)", says)
			if m.head(d) != before {
				t.Error("the disk changed")
			}
		})
	}
}

func TestADiskThatCannotBeReadIsNotBlank(t *testing.T) {
	m := newMachine(t)
	m.must(os.Truncate(m.instanceStore("").path(), 0))
	m.refuses(Disk("AWS1"), nil, "reading /dev/nvme1n1")
	m.refuses(Array{}, nil, "reading /dev/nvme1n1")
}

func TestADiskThatIsHeldIsNotBlank(t *testing.T) {
	m := newMachine(t)
	m.write(m.instanceStore("").sysfs("holders/dm-0"), "") // Plain dm-crypt has no signature.
	m.refuses(Disk("AWS1"), ErrForeign, "part of /dev/dm-0")
}

func TestNodeadmsDiskIsKnownByItsPlace(t *testing.T) {
	m := newMachine(t)
	m.instanceStore(plainXFS)
	m.must(m.point().Claim(byID + "/nvme-Amazon_AWS1"))
	m.takes(Disk("AWS1"), false)
}

func TestArrayNeedsEnoughBlankDisks(t *testing.T) {
	m := newMachine(t)
	m.attach(ebsModel, "vol1", "")
	m.refuses(Array{}, ErrUnusable, "there are 0")
	m.instanceStore("")
	m.takes(Array{}, true)
	m.instanceStore("")
	m.instanceStore("")
	m.member("db:data", 1)
	m.refuses(Array{Level: 10}, ErrUnusable, "RAID10 takes 4", "there are 3", `(AWS5) holds part of the array "db:data"`)
	m.instanceStore("")
	m.takes(Array{Level: 10}, true)
}

func TestAnArrayThatExistsIsNeverMadeAgain(t *testing.T) {
	m := newMachine(t)
	m.member("ip-10-0-0-1:kubernetes", 1)
	m.instanceStore("") // What is left of the other member.
	_, err := m.point().begin()
	m.must(err)
	if m.takes(Array{}, false).assemble == nil {
		t.Error("it is not to be assembled")
	}
	m.member("any:kubernetes", 2)
	m.refuses(Array{}, nil, "two arrays")
}

func TestAHalfMadeArrayIsMadeAgain(t *testing.T) {
	m := newMachine(t)
	m.member("any:kubernetes", 0x11)
	m.instanceStore("")
	m.must(setLink(m.point().unfinishedLink(), "11111111-1111-1111-1111-111111111111"))
	m.takes(Array{}, true)
}

func TestVolume(t *testing.T) {
	m := newMachine(t)
	for name, script := range map[string]string{"xvdf": "", "xvdg": ext4, "xvdh": dos} {
		m.must(os.Symlink(m.attach(ebsModel, "vol"+name, script).name, m.root+"/dev/"+name))
	}
	m.takes(Volume("/dev/xvdf"), true)
	m.takes(Volume("/dev/xvdg"), false)
	m.refuses(Volume("/dev/xvdh"), ErrForeign, "volxvdh", "partition table")
	m.refuses(Volume("/dev/sdf"), ErrAbsent, "/dev/sdf")

	m.must(os.Symlink("var", m.root+"/mnt"))
	m.refuses(Volume("/dev/xvdf"), ErrUnusable, "symbolic link")
}

func TestXenRenamesAVolume(t *testing.T) {
	m := newMachine(t)
	d := Device{m.root, "xvdf"}
	m.write(d.sysfs("dev"), "202:80")
	m.write(d.path(), "")
	if got, _ := Volume("/dev/sdf").find(m.root); got != d {
		t.Errorf("found %v", got)
	}
}

func TestDeviceName(t *testing.T) {
	for _, area := range []string{"sdf" + strings.Repeat(" ", 29) + "vol1", "/dev/sdf" + strings.Repeat("\x00", 24)} {
		if got := deviceName([]byte(area)); got != "sdf" {
			t.Errorf("%q gives %q", area, got)
		}
	}
}
