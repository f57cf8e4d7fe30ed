package kubeletrules

import (
	"github.com/nodeward/nodeward/agent/config/shape"
)

// Result is what kubelet is to get, and what is wrong with what was asked for.
type Result struct {
	// Flags lacks the flags, and the gates in --feature-gates, that were set aside.
	Flags []Flag
	// BadGates are the gates to leave out of the config's featureGates.
	BadGates []string
	// Problems' fields start at "config" or "flags".
	Problems []Problem
}

// Check reads kubelet's config, and a list whose entries hold any number of
// flags. For release 0 it gives the result of the release that suits them best.
func Check(config *shape.Value, entries []*shape.Value, release int) Result {
	if release != 0 {
		return check(config, entries, max(release, Oldest))
	}
	oldest := Oldest
	for name := range config.Map() {
		if field := ConfigShape().Fields[name]; field != nil {
			oldest = max(oldest, field.Since)
		}
	}
	best := check(config, entries, Newest)
	// With very many problems, the release is not the cause.
	for release = Newest - 1; release >= oldest && len(best.Problems) > 0 && len(best.Problems) < 100; release-- {
		if r := check(config, entries, release); len(r.Problems) < len(best.Problems) {
			best = r
		}
	}
	return best
}

func check(config *shape.Value, entries []*shape.Value, release int) Result {
	s := settings{config: config, release: release, flags: map[string][]Flag{}, gates: map[string]setting{}}
	s.Flags, s.Problems = parseFlags(entries, release)
	s.readGates()
	for _, f := range s.Flags {
		s.addFlag(f)
	}
	s.checkGateNeeds()
	s.checkGatedFields()
	s.checkPolicyOptions()
	s.checkRanges()
	s.checkChoices()
	s.checkSyntax()
	s.checkResources()
	s.checkReservedMemory()
	s.checkClashes()
	s.checkShutdown()
	s.checkEnforcement()
	return s.Result
}

// Problem is something that kubelet would die of, or ignore.
type Problem struct {
	shape.Problem
	// Fatal is set when the problem cannot be set aside without guessing.
	Fatal bool
}

func problem(at shape.Place, field, message, suggestion string) Problem {
	return Problem{Problem: shape.Problem{Place: at, Field: field, Message: message, Suggestion: suggestion}}
}

func fatal(at shape.Place, field, message, suggestion string) Problem {
	p := problem(at, field, message, suggestion)
	p.Fatal = true
	return p
}
