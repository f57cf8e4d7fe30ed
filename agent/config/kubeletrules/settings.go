package kubeletrules

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/config/shape"
)

// settings is what one release of kubelet ends up with: its config, with flags
// laid over it.
type settings struct {
	Result
	release int
	config  *shape.Value
	// flags is keyed by the field that a flag overrides.
	flags map[string][]Flag
	// gates has the feature gates that were asked for, and kept.
	gates map[string]setting
}

// setting is one value, as text. It is the zero value when unset.
type setting struct {
	shape.Place
	// field and prefix name it in a message.
	field, prefix, text string
}

// addFlag lets a flag replace an earlier one, but for lists and maps, which add up.
func (s *settings) addFlag(f Flag) {
	info := knownFlags()[f.Name]
	if info.kind != "list" && info.kind != "map" {
		delete(s.flags, info.field)
	}
	if info.field != "" {
		s.flags[info.field] = append(s.flags[info.field], f)
	}
}

func (s *settings) get(field string) setting {
	if flags, ok := s.flags[field]; ok {
		f := flags[len(flags)-1]
		if f.Bare {
			f.Value = "true"
		}
		return setting{f.Place, "flags", "--" + f.Name + " ", f.Value}
	}
	if v := s.config.Get(strings.Split(field, ".")...); v != nil && v.Scalar != nil {
		return setting{v.Place, "config." + field, "", fmt.Sprint(v.Scalar)}
	}
	return setting{}
}

// isSet reports whether a field has a value, even an empty one.
func (v setting) isSet() bool { return v.field != "" }

func (s *settings) list(field string) (items []setting) {
	if flags, ok := s.flags[field]; ok {
		for _, f := range flags {
			for _, text := range Items(f.Value) {
				items = append(items, setting{f.Place, "flags", "--" + f.Name + " ", text})
			}
		}
		return items
	}
	for _, v := range s.config.Get(strings.Split(field, ".")...).List() {
		items = append(items, setting{v.Place, "config." + field, "", v.Text()})
	}
	return items
}

func (s *settings) entries(field string) map[string]setting {
	entries := map[string]setting{}
	if flags, ok := s.flags[field]; ok {
		for _, item := range s.list(field) {
			key, value, _ := strings.Cut(item.text, separator(flags[0].Name))
			entries[strings.TrimSpace(key)] = setting{item.Place, "flags", item.prefix + key + " ", strings.TrimSpace(value)}
		}
		return entries
	}
	for key, v := range s.config.Get(field).Map() {
		if v.Scalar != nil {
			entries[key] = setting{v.Place, "config." + field + "." + key, "", v.Text()}
		}
	}
	return entries
}

func (s *settings) refuse(v setting, message, suggestion string) {
	if shape.HasTemplate(v.text) {
		message, suggestion = shape.Unexpanded, shape.RenderTemplate
	}
	s.Problems = append(s.Problems, fatal(v.Place, v.field, v.prefix+message, suggestion))
}

func (v setting) number(unset int64) int64 {
	if n, err := strconv.ParseInt(v.text, 0, 64); err == nil {
		return n
	}
	return unset
}

func (v setting) duration() time.Duration {
	d, _ := time.ParseDuration(v.text)
	return d
}

func (v setting) isTrue() bool {
	on, _ := strconv.ParseBool(v.text)
	return on
}

func (v setting) isFalse() bool { return v.text != "" && !v.isTrue() }
