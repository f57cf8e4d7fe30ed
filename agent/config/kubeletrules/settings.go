package kubeletrules

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/config/shape"
)

// settings is what kubelet ends up with: its config, with flags laid over it.
type settings struct {
	config   *shape.Value
	flags    map[string]Flag
	problems []Problem
}

// setting is one value, as text. It is the zero value when unset.
type setting struct {
	shape.Place
	// field and prefix name it in a message.
	field, prefix, text string
}

// CheckValues returns the values, and the clashes between them, that kubelet
// would not start with. Problems' fields start at "config" or "flags".
func CheckValues(config *shape.Value, flags []Flag) []Problem {
	s := settings{config: config, flags: map[string]Flag{}}
	for _, f := range flags {
		s.flags[knownFlags()[f.Name].field] = f
	}
	s.checkRanges()
	s.checkChoices()
	s.checkResources()
	s.checkClashes()
	return s.problems
}

func (s *settings) get(field string) setting {
	if f, ok := s.flags[field]; ok {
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

func (s *settings) list(field string) (items []setting) {
	if whole := s.get(field); whole.field == "flags" {
		for _, whole.text = range Items(whole.text) {
			items = append(items, whole)
		}
		return items
	}
	for _, v := range s.config.Get(field).List() {
		items = append(items, setting{v.Place, "config." + field, "", v.Text()})
	}
	return items
}

func (s *settings) entries(field string) map[string]setting {
	entries := map[string]setting{}
	if f, ok := s.flags[field]; ok {
		for _, item := range s.list(field) {
			key, value, _ := strings.Cut(item.text, separator(f.Name))
			entries[strings.TrimSpace(key)] = setting{f.Place, "flags", item.prefix + key + " ", strings.TrimSpace(value)}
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
	s.problems = append(s.problems, fatal(v.Place, v.field, v.prefix+message, suggestion))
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
