package host

import (
	"cmp"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/plan/secret"
	"github.com/nodeward/nodeward/agent/resource"
)

const defaultHookTimeout = 5 * time.Minute

// files plans host.files. One that only root may read is treated as a secret.
func (p *planner) files() {
	for _, file := range p.cfg.Agent.Host.Files {
		content, ok := secret.Value(&p.plan, "the file "+file.Path, file.Content, p.facts.Lookups)
		if !ok {
			continue
		}
		mode, _ := strconv.ParseUint(cmp.Or(file.Mode, "0644"), 8, 9) // Load has checked it.
		if file.Content.Ref() != "" || mode == 0 {
			mode = 0o600
		}
		p.write(resource.File{Path: file.Path, Content: []byte(content), Mode: fs.FileMode(mode), Secret: mode == 0o600, Readers: file.Restart})
	}
}

// units plans host.units, which start once the host is set up: so not while one
// of the user's files waits for its content.
func (p *planner) units() {
	order := resource.Order{Phase: resource.Run, Needs: p.planned("mount", "module", "sysctl")}
	for _, unit := range p.cfg.Agent.Host.Units {
		file := resource.File{Path: unitDir + unit.Name, Content: []byte(unit.Content)}
		if template := strings.Contains(unit.Name, "@."); !template { // Only its instances can run.
			file.Readers = []string{unit.Name}
			if len(p.plan.Waiting) == 0 {
				p.add(resource.Unit{Order: order, Name: unit.Name, Enable: true, Optional: true})
			}
		}
		if unit.Content != "" {
			p.write(file)
		}
	}
}

// hooks plans each stage's commands as a chain.
func (p *planner) hooks() {
	hooks := p.cfg.Agent.Hooks
	chain := func(stage string, commands []string, order resource.Order, optional bool) {
		seen := map[string]int{}
		for i, command := range commands {
			hook := resource.Hook{
				Order: order, Name: stage + "-" + strconv.Itoa(i+1), Command: command, Optional: optional,
				Awaits:  strings.Join(p.plan.Waiting, ", "),
				Once:    stage + strconv.Itoa(seen[command]),
				Timeout: cmp.Or(time.Duration(hooks.Timeout), defaultHookTimeout),
			}
			p.add(hook)
			seen[command]++
			order.Needs = []resource.ID{hook.ID()}
		}
	}
	chain("beforeStart", hooks.BeforeStart, resource.Order{
		Phase: resource.Run, Needs: p.planned("mount", "module", "sysctl"), Blocks: unitIDs(resource.Containerd, resource.Kubelet),
	}, false)
	if len(p.plan.Waiting)+len(p.others.Waiting) == 0 { // Otherwise there is no kubelet to come after.
		chain("afterReady", hooks.AfterReady, resource.Order{Phase: resource.Join, Needs: unitIDs(resource.Kubelet)}, true)
	}
}
