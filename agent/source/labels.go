package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/nodeward/nodeward/agent/config"
)

// Whoever may tag an instance must not get to run code on it. So a tag's value
// only ever becomes a label's value, or picks a profile that config defines.
const (
	labelTag    = "nodeward:label:"
	profileTag  = "nodeward:profile"
	labelPrefix = "tags.nodeward.dev/"
)

func wanted(key string, cfg config.Config) bool {
	if strings.HasPrefix(key, labelTag) {
		return !strings.Contains(key, "/") // No label's name has one, and in IMDS it would be a path.
	}
	tags := cfg.Agent.Tags
	return tags != nil && (tags.Labels[key] != "" || key == profileTag)
}

// Labels returns the labels that the tags ask for, and a warning for each tag
// that cannot be one.
func Labels(tags map[string]string, cfg config.Config) (labels map[string]string, warnings []string) {
	labels = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		var name string
		if suffix, ok := strings.CutPrefix(key, labelTag); ok {
			name = labelPrefix + suffix
		}
		if cfg.Agent.Tags != nil && cfg.Agent.Tags.Labels[key] != "" {
			name = cfg.Agent.Tags.Labels[key]
		}
		const rule = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
		switch value := strings.TrimSpace(tags[key]); {
		case name == "":
		case len(content.IsLabelKey(name)) > 0:
			warnings = append(warnings, fmt.Sprintf("the tag %q is ignored: a label's name must be %s", key, rule))
		case len(content.IsLabelValue(value)) > 0:
			warnings = append(warnings, fmt.Sprintf("the tag %q is ignored: a label's value must be %s, unlike %q", key, rule, value))
		default:
			labels[name] = value
		}
	}
	return labels, warnings
}

// Profile returns the name of the profile that the tags select, if any.
func Profile(tags map[string]string) string { return strings.TrimSpace(tags[profileTag]) }
