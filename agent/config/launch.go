package config

import "slices"

// BeforeLaunch returns the faults that are certain before a node runs, and says
// what else will configure it. What is missing is no fault while a boot script,
// or a source that is not among the layers, may yet supply it.
func (r Result) BeforeLaunch(layers []Layer) (faults Faults, unchecked []string) {
	if r.ScriptConfigures {
		unchecked = append(unchecked, "config that a boot script writes or works out")
	}
	for _, uri := range r.Config.Agent.Sources {
		if !slices.ContainsFunc(layers, func(l Layer) bool { return l.Name == uri }) {
			unchecked = append(unchecked, uri+", which a node fetches")
		}
	}
	return r.Faults.where(func(f Fault) bool { return !f.Incomplete || len(unchecked) == 0 }), unchecked
}
