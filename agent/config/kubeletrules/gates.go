package kubeletrules

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nodeward/nodeward/agent/config/shape"
)

//go:generate go run ./gen gates.txt 1.30.14 1.31.14 1.32.13 1.33.13 1.34.4 1.35.12 1.36.8 1.37.3

// gateTable has a line for each feature gate: its name, a letter for each
// release, and the gates that it needs, each with the first release to insist.
// The letter is t or f for the default, in capitals if locked, or - for none.
//
//go:embed gates.txt
var gateTable string

type gateInfo struct {
	states string
	needs  []string
}

var knownGates = sync.OnceValue(func() map[string]gateInfo {
	gates := map[string]gateInfo{"AllAlpha": {states: "f"}, "AllBeta": {states: "f"}}
	for line := range strings.Lines(gateTable) {
		columns := strings.Fields(line)
		gates[columns[0]] = gateInfo{columns[1], columns[2:]}
	}
	return gates
})

// at returns a release's letter. The last one stands for later releases too.
func at(states string, release int) byte { return states[min(release-Oldest, len(states)-1)] }

// readGates keeps the gates that kubelet can be given. It would die of the
// others, though it has no other way to behave, so those are set aside.
func (s *settings) readGates() {
	for name, value := range s.config.Get("featureGates").Map() {
		if value.Scalar != nil && !s.keepGate(name, setting{value.Place, "config.featureGates." + name, "", fmt.Sprint(value.Scalar)}) {
			s.BadGates = append(s.BadGates, name)
		}
	}
	var flags []Flag
	for _, f := range s.Flags {
		if f.Name == "feature-gates" {
			kept := slices.DeleteFunc(Items(f.Value), func(item string) bool {
				name, value, _ := strings.Cut(item, "=")
				name = strings.TrimSpace(name)
				return !s.keepGate(name, setting{f.Place, "flags", "--feature-gates " + name + " ", strings.TrimSpace(value)})
			})
			f.Value = strings.Join(kept, ",")
			if f.Value == "" {
				continue
			}
		}
		flags = append(flags, f)
	}
	s.Flags = flags
}

func (s *settings) keepGate(name string, v setting) bool {
	setAside := func(message, suggestion string) bool {
		s.Problems = append(s.Problems, problem(v.Place, v.field, v.prefix+message, suggestion))
		return false
	}
	on, err := strconv.ParseBool(v.text)
	if err != nil {
		s.refuse(v, "wants "+string(shape.Bool), "")
		return false
	}
	info, known := knownGates()[name]
	switch first := strings.IndexAny(info.states, "tfTF") + Oldest; {
	case !known && s.release > Newest: // It may be newer than the table.
	case !known:
		return setAside("is not a feature gate that kubelet is known to have", shape.DidYouMean(shape.Nearest(name, slices.Collect(maps.Keys(knownGates())))))
	case s.release < first:
		return setAside(fmt.Sprintf("needs kubelet 1.%d", first), "remove it")
	case at(info.states, s.release) == '-':
		return setAside(fmt.Sprintf("was removed in kubelet 1.%d", strings.LastIndexAny(info.states, "tfTF")+Oldest+1), "remove it")
	case at(info.states, s.release) == 'T' && !on, at(info.states, s.release) == 'F' && on:
		return setAside(fmt.Sprintf("is locked to %t in kubelet 1.%d", !on, s.release), "remove it")
	}
	s.gates[name] = v
	return true
}

// isOff reports whether a gate exists and is certainly off.
func (s *settings) isOff(name string) bool {
	if v, ok := s.gates[name]; ok {
		return v.isFalse()
	}
	switch at(knownGates()[name].states, s.release) {
	case 'f':
		return s.release <= Newest && !s.gates["AllAlpha"].isTrue() && !s.gates["AllBeta"].isTrue()
	case 'F':
		return true
	}
	return false
}

func (s *settings) checkGateNeeds() {
	if len(s.gates) == 0 || s.gates["AllBeta"].isSet() {
		return
	}
	for name, info := range knownGates() {
		for _, need := range info.needs {
			other, since, _ := strings.Cut(need, "@")
			isOn := s.gates[name].isTrue() || !s.gates[name].isSet() && at(info.states, s.release)|0x20 == 't'
			switch {
			case strconv.Itoa(s.release) < since || !isOn || !s.isOff(other):
			case s.gates[name].isSet():
				s.refuse(s.gates[name], "needs the feature gate "+other, "turn that on too")
			case s.gates[other].isSet():
				s.refuse(s.gates[other], "is needed by the feature gate "+name+", which is on by default", "turn that off too")
			}
		}
	}
}
