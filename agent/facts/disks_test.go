package facts

import (
	"slices"
	"testing"
)

func TestADiskKeepsItsNumber(t *testing.T) {
	for _, c := range []struct {
		name          string
		serials, want []string
		points        map[string]string
	}{
		{"new", []string{"a", "b"}, []string{"a", "b"}, nil},
		{"in nodeadm's order", []string{"a", "b"}, []string{"b", "a"}, map[string]string{"a": "/mnt/2", "b": "/mnt/1"}},
		{"half set up", []string{"a", "b", "c"}, []string{"a", "b", "c"}, map[string]string{"b": "/mnt/2"}},
		{"one lost", []string{"b"}, []string{"", "b"}, map[string]string{"b": "/mnt/2"}},
		{"the user's", []string{"a", "b"}, []string{"a", "b"}, map[string]string{"a": "/data", "b": "/srv/2024"}},
	} {
		if got := numberDisks(c.serials, c.points); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestFstabMountPoints(t *testing.T) {
	got := fstabMountPoints("# /dev/a /old xfs\n\nUUID=1\t/\txfs\r\n  /dev/b /my\\040data/ xfs\n/swap none swap")
	if want := []string{"/", "/my data"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
