package host

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeward/nodeward/agent/plan/secret"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
)

const (
	allServices = "default"
	secretsDir  = "/etc/nodeward/environment.d/"
)

// environment plans instance.environment. Anyone may ask systemd for a unit's
// Environment=, so secret values go through files of mode 0600.
//
// Those for all services come through service.d/environment.conf. A service's
// own environment.conf hides that drop-in by its name, and so can override them.
func (p *planner) environment() {
	services := map[string]map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(p.cfg.Node.Instance.Environment)) {
		if vars := p.cfg.Node.Instance.Environment[name]; len(vars) > 0 {
			services[strings.TrimSuffix(name, ".service")] = vars
		}
	}
	open, sharedSecrets := splitSecrets(services[allServices])
	daemons := []string{resource.Containerd, resource.Kubelet}
	if len(open) > 0 {
		p.write(resource.File{
			Path:    "/etc/systemd/system.conf.d/environment.conf",
			Content: lines(append([]string{"[Manager]"}, assignments("DefaultEnvironment", open)...)...),
			Readers: daemons,
		})
	}
	if len(sharedSecrets) > 0 {
		p.dropIn("service", allServices, nil, sharedSecrets, daemons)
	}
	delete(services, allServices)

	for _, name := range slices.Sorted(maps.Keys(services)) {
		vars := maps.Clone(sharedSecrets)
		maps.Copy(vars, services[name])
		open, secrets := splitSecrets(vars)
		readers := []string{name + ".service"}
		// Restarting one of these would cut short the boot, or cut pods off.
		if slices.ContainsFunc([]string{"cloud-", "nodeward", "nodeadm", "systemd-networkd", "dbus"},
			func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			readers = nil
		}
		p.dropIn(name+".service", name+".service", open, secrets, readers)
	}
}

func (p *planner) dropIn(unit, name string, open, secrets map[string]string, readers []string) {
	content := append([]string{"[Service]"}, assignments("Environment", open)...)
	if len(secrets) > 0 {
		path := secretsDir + name
		p.write(resource.File{Path: path, Content: format.Environment(secrets), Mode: 0o600, Secret: true, Format: format.Env, Readers: readers})
		content = append(content, "EnvironmentFile=-"+path)
	}
	p.write(resource.File{Path: unitDir + unit + ".d/environment.conf", Content: lines(content...), Readers: readers})
}

// assignments quotes each variable so that systemd reads it back as it is.
func assignments(directive string, vars map[string]string) []string {
	var out []string
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		out = append(out, directive+"="+strings.ReplaceAll(strconv.Quote(name+"="+vars[name]), "%", "%%"))
	}
	return out
}

func splitSecrets(vars map[string]string) (open, secrets map[string]string) {
	open, secrets = map[string]string{}, map[string]string{}
	for name, value := range vars {
		if secret.InVariable(name, value) {
			secrets[name] = value
		} else {
			open[name] = value
		}
	}
	return open, secrets
}
