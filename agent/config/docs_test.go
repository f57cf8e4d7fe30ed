package config_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/maxpods"
	"github.com/nodeward/nodeward/agent/config/shape"
	"github.com/nodeward/nodeward/agent/userdata"
)

// schema is what an editor reads of config.Schema.
type schema struct {
	Title      string
	Type, Enum []string
	Pattern    string
	Properties map[string]schema
	Additional json.RawMessage `json:"additionalProperties"`
	Items      *schema
	OneOf      []schema
}

// fields adds the leaves below s to all, named as the manual names them.
func (s schema) fields(path string, all map[string]schema) {
	var values schema
	switch {
	case slices.Contains([]string{".kubelet.config", ".containerd.baseRuntimeSpec", ".tags.profiles.*"}, path):
		s.Type = []string{"mapping"}
	case s.Items != nil && s.Items.Properties != nil:
		s.Items.fields(path+"[]", all)
		return
	case s.Items != nil:
		s.Type, s.Enum = []string{"list"}, s.Items.Enum
	case s.Pattern != "":
		s.Type = []string{"duration"}
	case s.Properties["ssm"].Type != nil:
		s.Type = []string{"secret"}
	case json.Unmarshal(s.Additional, &values) == nil:
		values.fields(path+".*", all)
		return
	case s.Properties != nil:
		for name, field := range s.Properties {
			field.fields(path+"."+name, all)
		}
		return
	}
	all[path[1:]] = s
}

func TestTheManualHasEveryField(t *testing.T) {
	var root schema
	if err := json.Unmarshal(config.Schema(), &root); err != nil || len(root.OneOf) != 2 {
		t.Fatalf("the schema has %d kinds: %v", len(root.OneOf), err)
	}
	for _, kind := range root.OneOf {
		fields := map[string]schema{}
		kind.Properties["spec"].fields("", fields)
		_, section, _ := strings.Cut(string(readFile(t, "../../docs/configuration.md")), "\n## "+kind.Title+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\| (\\w+) \\|(.*)").FindAllStringSubmatch(section, -1) {
			field, ok := fields[row[1]]
			if delete(fields, row[1]); !ok || field.Type[0] != row[2] {
				t.Errorf("the manual has the %s %s, where a %s has %v", row[2], row[1], kind.Title, field.Type)
			}
			for _, value := range field.Enum {
				if !strings.Contains(row[3], "`"+value+"`") {
					t.Errorf("the manual lacks the value %s of %s", value, row[1])
				}
			}
		}
		if len(fields) > 0 {
			t.Errorf("the manual lacks %v", slices.Sorted(maps.Keys(fields)))
		}
	}
}

func TestTheManualHasTheLimits(t *testing.T) {
	page := string(readFile(t, "../../docs/user-data.md"))
	for what, limit := range map[string]any{
		"after gzip": fmt.Sprint(userdata.MaxSize>>20, " MiB"), "around a part": userdata.MaxDepth, "MIME parts": userdata.MaxParts,
		"of YAML": shape.MaxDepth, "expand to": shape.MaxAliased, "Profiles": config.MaxProfiles,
		"`maxPodsExpression`": maxpods.MaxLength, "Its nesting": maxpods.MaxDepth, "one a step": maxpods.MaxCost,
	} {
		if row := fmt.Sprintf("%s | %v |", what, limit); !strings.Contains(page, row) {
			t.Errorf("no row ends in %q", row)
		}
	}
	example := loadOne("example", []byte(strings.Split(page, "```")[1]), config.Options{Fragment: true})
	equal(t, []any{example.Faults.Err(), example.Scripts, len(example.Config.Agent.Host.Sysctls)}, []any{nil, true, 1})
}
