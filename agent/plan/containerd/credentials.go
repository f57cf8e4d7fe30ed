package containerd

import (
	"strings"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/plan/secret"
	"github.com/nodeward/nodeward/agent/resource/format"
)

// credentials puts a registry's password in config.toml, by host: containerd
// gives it only to that host, and only when challenged. It is for the mirrors
// that have none of their own, or, without such, for the registry itself.
func (p *planner) credentials(name string, registry config.Registry, mirrors []mirror) {
	if registry.Auth == nil {
		return
	}
	password, ok := secret.Value(&p.plan, "registries."+name+".auth", registry.Auth.Password, p.facts.Lookups)
	if !ok {
		return
	}
	var hosts []string
	for _, m := range mirrors {
		if m.url.Host == name || p.cfg.Agent.Registries[m.url.Host].Auth == nil {
			hosts = append(hosts, m.url.Host)
		}
	}
	switch {
	case len(hosts) > 0:
	case name == anyRegistry:
		p.warn("registries.%s.auth is not used: a password is for one host, so give it under that host's name", name)
	case name == "docker.io":
		hosts = []string{"registry-1.docker.io"}
	default:
		hosts = []string{name}
	}
	// A file or a parameter as people save it ends in a line break.
	auth := format.Tree{"username": registry.Auth.Username, "password": strings.TrimRight(password, "\r\n")}
	for _, host := range hosts {
		key := images("registry", "configs", host, "auth")
		if other, taken := key.Get(p.declared).(format.Tree); !taken {
			key.Set(p.declared, auth)
		} else if len(format.Changed(other, auth)) > 0 {
			p.warn("registries.%s.auth is not used for %s, which already has other credentials: containerd keeps one set a host", name, host)
		}
	}
}
