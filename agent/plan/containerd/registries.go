package containerd

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config/ctrconfig"
	"github.com/nodeward/nodeward/agent/resource"
)

// anyRegistry is the folder that containerd reads for a registry that has none.
const anyRegistry = "_default"

// registries plans a hosts.toml for each registry with mirrors or TLS settings,
// from AgentConfig or inline. containerd reads these at every pull, so a change
// restarts nothing.
func (p *planner) registries() {
	configPath := images("registry", "config_path")
	dir, _, several := strings.Cut(p.setting(configPath), ":")
	if several && p.facts.Host.Containerd.AtLeast(2, 1) { // The transfer service takes the list for one folder's name.
		images("use_local_image_pull").Set(p.defaults, true)
	}
	inline := ctrconfig.CutInline(p.declared)
	hosts := map[string]hostsFile{}
	for _, name := range slices.Sorted(maps.Keys(inline.Mirrors)) {
		file := hosts[folder(name)]
		for _, endpoint := range inline.Mirrors[name] {
			m := parseMirror(endpoint)
			m.wholePath, m.tls = m.url.Path != "", inline.TLS[m.url.Host]
			file.mirrors = append(file.mirrors, m)
		}
		hosts[folder(name)] = file
	}
	for _, name := range slices.Sorted(maps.Keys(inline.TLS)) {
		hosts[folder(name)] = hostsFile{tls: inline.TLS[name], mirrors: hosts[folder(name)].mirrors}
	}

	registries := p.cfg.Agent.Registries
	caPath := func(name string) string {
		if registries[name].CA == "" {
			return ""
		}
		return path.Join(dir, name, "ca.crt")
	}
	for _, name := range slices.Sorted(maps.Keys(registries)) {
		registry, file := registries[name], hosts[folder(name)]
		var mirrors []mirror
		for _, address := range registry.Mirrors {
			m := parseMirror(address)
			m.tls = inline.TLS[m.url.Host]
			m.tls.CA = cmp.Or(caPath(m.url.Host), m.tls.CA, caPath(name))
			mirrors = append(mirrors, m)
		}
		file.mirrors, file.tls.CA = append(mirrors, file.mirrors...), cmp.Or(caPath(name), file.tls.CA)
		if len(file.mirrors) > 0 || file.tls != (ctrconfig.TLS{}) {
			hosts[folder(name)] = file
		}
		if registry.CA != "" {
			p.plan.Files = append(p.plan.Files, resource.File{Path: caPath(name), Content: []byte(registry.CA), Mode: 0o644})
		}
		p.credentials(name, registry, mirrors)
	}

	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		file := hosts[name]
		if len(file.mirrors) == 0 { // Having a folder must not cost a registry the mirrors of all.
			file.mirrors = hosts[anyRegistry].mirrors
		}
		p.plan.Files = append(p.plan.Files, resource.File{Path: path.Join(dir, name, "hosts.toml"), Content: file.encode(), Mode: 0o644})
	}
	if len(hosts) > 0 { // The path is then no add-on's to change, nor the user's to empty.
		configPath.Set(p.declared, p.setting(configPath))
	}
}

// folder returns the name of a registry's folder, which stays inside the parent.
func folder(registry string) string {
	switch registry {
	case "*":
		return anyRegistry
	case "registry-1.docker.io":
		return "docker.io"
	case "", ".", "..":
		return "_"
	}
	return strings.ReplaceAll(registry, "/", "_")
}
