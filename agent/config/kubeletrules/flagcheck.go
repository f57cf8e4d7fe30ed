package kubeletrules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/nodeward/nodeward/agent/config/shape"
)

// checkFlag returns a flag's problem, if any, and whether kubelet is to get it.
func checkFlag(f Flag, release int) (p Problem, keep bool) {
	info, known := knownFlags()[f.Name]
	say := func(message, suggestion string) Problem {
		return problem(f.Place, "flags", "--"+shape.Clip(f.Name)+" "+message, suggestion)
	}
	switch {
	case strings.ContainsFunc(f.Name+f.Value, unicode.IsControl):
		return problem(f.Place, "flags", fmt.Sprintf("%q holds a line break or another control character", "--"+shape.Clip(f.Name)), "write it on one line"), false
	case !known:
		near := shape.Nearest(f.Name, slices.Collect(maps.Keys(knownFlags())))
		if near != "" {
			near = "--" + near
		}
		// A kubelet that is newer than the table may have gained the flag.
		return say("is not a flag that kubelet is known to have", shape.DidYouMean(near)), release > Newest && near == ""
	case info.removed != 0 && info.removed <= release:
		return say(fmt.Sprintf("was removed in kubelet 1.%d", info.removed), "remove it"), false
	case info.added > release:
		return say(fmt.Sprintf("needs kubelet 1.%d", info.added), "remove it"), false
	case f.Bare && info.kind != "bool":
		return say("has no value", "write --"+f.Name+"=VALUE"), false
	case f.Name == "cloud-provider" && f.Value != "" && f.Value != "external":
		return say("takes only external, since kubelet has no provider of its own any more", "remove it"), false
	case f.Bare || f.Name == LabelsFlag || f.Name == TaintsFlag:
		return Problem{}, true
	case shape.HasTemplate(f.Value):
		p = say(shape.Unexpanded, shape.RenderTemplate)
	default:
		wants := checkFlagValue(f, info.kind)
		if wants == "" {
			return Problem{}, true
		}
		p = say("wants "+wants, "")
	}
	p.Fatal = true
	return p, false
}

// checkFlagValue returns what the flag wants, if its value is something else.
func checkFlagValue(f Flag, kind string) string {
	var err error
	var wants shape.Kind
	switch kind {
	case "bool":
		_, err = strconv.ParseBool(f.Value)
		wants = shape.Bool
	case "int":
		_, err = strconv.ParseInt(f.Value, 0, 32)
		wants = shape.Int
	case "int64":
		_, err = strconv.ParseInt(f.Value, 0, 64)
		wants = shape.Int
	case "level":
		_, err = strconv.ParseUint(f.Value, 10, 31)
		wants = "a level from 0 up"
	case "duration":
		_, err = time.ParseDuration(f.Value)
		wants = shape.Duration
	case "map":
		for _, item := range Items(f.Value) {
			if !strings.Contains(item, separator(f.Name)) {
				return "items of the form NAME" + separator(f.Name) + "VALUE"
			}
		}
	}
	if err != nil {
		return string(wants)
	}
	return ""
}
