package config

import (
	"fmt"
	"strings"
)

// Version is a program's release. The zero value means unknown.
type Version struct{ Major, Minor, Patch int }

// AtLeast reports whether v is major.minor or later.
func (v Version) AtLeast(major, minor int) bool {
	return v.Major > major || v.Major == major && v.Minor >= minor
}

// ParseVersion finds the first x.y or x.y.z among the words of text, such as
// "1.34" or the output of --version.
func ParseVersion(text string) (Version, error) {
	for word := range strings.FieldsSeq(text) {
		var v Version
		if n, _ := fmt.Sscanf(strings.TrimPrefix(word, "v"), "%d.%d.%d", &v.Major, &v.Minor, &v.Patch); n >= 2 {
			return v, nil
		}
	}
	return Version{}, fmt.Errorf("%q holds no version such as 1.34 or v1.34.2", strings.TrimSpace(text))
}

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }

// MarshalText implements encoding.TextMarshaler.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v, err = ParseVersion(string(text))
	return err
}
