// Package host plans the operating system around the two daemons: the kernel,
// services' environment, name resolution, and the user's files, units and hooks.
package host

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
)

const unitDir = "/etc/systemd/system/"

type planner struct {
	cfg   config.Config
	facts facts.Facts
	plan  resource.Plan
	// others are the other topics' shares.
	others resource.Plan
	// paths and ids are what is planned so far, here or by them.
	paths map[string]bool
	ids   map[resource.ID]bool
}

// Plan returns the host's share of the plan, given the other topics' shares.
func Plan(cfg config.Config, f facts.Facts, others resource.Plan) resource.Plan {
	p := planner{cfg: cfg, facts: f, others: others, paths: map[string]bool{}, ids: map[resource.ID]bool{}}
	for _, file := range others.Files {
		p.paths[file.Path] = true
	}
	for _, r := range others.Resources {
		p.ids[r.ID()] = true
	}
	p.environment()
	p.resolver()
	p.modules()
	p.sysctls()
	p.logind()
	p.leftovers()
	p.ssh()
	p.efa()
	p.files()
	p.units()
	p.ssmAgent()
	p.hooks()
	return p.plan
}

// write plans a file, unless nodeward has another use for its path.
func (p *planner) write(file resource.File) {
	if p.paths[file.Path] {
		p.warn("%s is declared, but nodeward already writes it: set its content through the fields that it comes from", file.Path)
		return
	}
	if file.Mode == 0 {
		file.Mode = 0o644
	}
	p.paths[file.Path] = true
	p.plan.Files = append(p.plan.Files, file)
}

// add plans a resource. The first with an ID stands.
func (p *planner) add(r resource.Resource) {
	if !p.ids[r.ID()] {
		p.ids[r.ID()] = true
		p.plan.Resources = append(p.plan.Resources, r)
	}
}

// planned returns the IDs so far that are of these kinds.
func (p *planner) planned(kinds ...string) (ids []resource.ID) {
	for _, r := range slices.Concat(p.others.Resources, p.plan.Resources) {
		if slices.Contains(kinds, r.ID().Kind()) {
			ids = append(ids, r.ID())
		}
	}
	return ids
}

func (p *planner) warn(message string, args ...any) {
	p.plan.Warnings = append(p.plan.Warnings, fmt.Sprintf(message, args...))
}

func unitIDs(names ...string) []resource.ID {
	var ids []resource.ID
	for _, name := range names {
		ids = append(ids, resource.UnitID(name))
	}
	return ids
}

func lines(lines ...string) []byte { return []byte(strings.Join(lines, "\n") + "\n") }
