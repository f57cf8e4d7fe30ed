package kubeletrules

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"

	"github.com/nodeward/nodeward/agent/config/shape"
)

// flagTable has a line for each flag: its name, its type, the config field
// that it overrides, the release that added it and the one that removed it.
//
//go:embed flags.txt
var flagTable string

type flagInfo struct {
	kind, field    string
	added, removed int
}

var knownFlags = sync.OnceValue(func() map[string]flagInfo {
	flags := map[string]flagInfo{}
	for line := range strings.Lines(flagTable) {
		columns := strings.Fields(line)
		info := flagInfo{kind: columns[1], field: strings.Trim(columns[2], "-")}
		info.added, _ = strconv.Atoi(columns[3])
		info.removed, _ = strconv.Atoi(columns[4])
		flags[columns[0]] = info
	}
	return flags
})

// The flags whose values belong to the Node.
const (
	LabelsFlag = "node-labels"
	TaintsFlag = "register-with-taints"
)

// Flag is one argument for kubelet.
type Flag struct {
	shape.Place
	Name, Value string
	// Bare is set for a flag with no value.
	Bare bool
}

// String returns --name or --name=value.
func (f Flag) String() string {
	if f.Bare {
		return "--" + f.Name
	}
	return "--" + f.Name + "=" + f.Value
}

// IsFlag reports whether any release of kubelet has had a flag of this name.
func IsFlag(name string) bool { return knownFlags()[name].kind != "" }

// FlagFor returns the flag that overrides a field of kubelet's config, or "".
func FlagFor(field string) string {
	for name, info := range knownFlags() {
		if info.field == field {
			return name
		}
	}
	return ""
}

func separator(flag string) string {
	if flag == "eviction-hard" || flag == "eviction-soft" {
		return "<"
	}
	return "="
}

// Items splits a flag's value at commas, and drops blanks.
func Items(value string) (items []string) {
	for item := range strings.SplitSeq(value, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
