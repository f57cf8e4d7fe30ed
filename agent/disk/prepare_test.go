package disk

import (
	"errors"
	"os"
	"testing"
)

func TestFormattingStartsOverUntilItHasFinished(t *testing.T) {
	m := newMachine(t)
	d, p := m.instanceStore(""), m.point()
	m.write(p.dir()+"/baked", "image")

	cut := errors.New("power cut")
	if err := p.Prepare(t.Context(), m.takes(Disk("AWS1"), true), func(...string) error { return cut }); !errors.Is(err, cut) || p.Claimed() {
		t.Fatalf("a copy that failed gave %v, and the claim %q", err, p.source())
	}
	m.must(p.Prepare(t.Context(), m.takes(Disk("AWS1"), true), func(...string) error { return nil }))
	if got := p.source(); got != byID+"/nvme-Amazon_AWS1" {
		t.Errorf("the point is claimed for %q", got)
	}

	// From here on the signature decides, even with no record on the root volume.
	before := m.head(d)
	m.takes(Disk("AWS1"), false)
	m.must(os.RemoveAll(m.root + records))
	m.must(p.Prepare(t.Context(), m.takes(Disk("AWS1"), false), nil))
	if m.head(d) != before {
		t.Error("the disk changed")
	}
}

func TestDataThatComesAfterTheSurveyIsNotFormatted(t *testing.T) {
	m := newMachine(t)
	d := m.instanceStore("")
	survey := m.takes(Disk("AWS1"), true)
	m.must(os.Rename(m.instanceStore(ext4).path(), d.path()))
	before := m.head(d)
	if err := m.point().Prepare(t.Context(), survey, nil); err == nil || m.head(d) != before {
		t.Errorf("the disk was formatted: %v", err)
	}
}

func TestCopyIsWholeAndMadeOnce(t *testing.T) {
	m := newMachine(t)
	p := m.point()
	m.write(p.dir()+"/layer", "baked")
	m.write(m.root+"/array/.data.partial/half", "")
	m.must(p.CopyTo(t.Context(), "/array/data"))
	if got := glob(m.root, "/array/*/*"); len(got) != 1 || firstLine(got[0]) != "baked" || p.Empty() {
		t.Fatalf("the array has %q", got)
	}
	m.write(m.root+"/array/data/layer", "newer")
	m.must(p.CopyTo(t.Context(), "/array/data"))
	if got := firstLine(m.root + "/array/data/layer"); got != "newer" {
		t.Errorf("the array's copy became %q", got)
	}
}
