package config

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeward/nodeward/agent/config/ctrconfig"
	"github.com/nodeward/nodeward/agent/config/shape"
)

// Redact hides secrets in text: as they are, as JSON, TOML and URLs spell them,
// and, for a diff's sake, each long line of one.
func Redact(text string, secrets []string) string {
	var forms []string
	for _, secret := range secrets {
		inJSON, _ := json.Marshal(secret)
		quoted := strconv.Quote(secret)
		unescaped, _ := url.PathUnescape(secret)
		forms = append(forms, strings.TrimSpace(secret), string(inJSON[1:len(inJSON)-1]), quoted[1:len(quoted)-1], url.QueryEscape(secret), unescaped)
		for line := range strings.Lines(secret) {
			line = strings.TrimSpace(line)
			if len(line) >= 8 {
				forms = append(forms, line)
			}
		}
	}
	// The longest goes first, so that a secret within another leaves nothing behind.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, form := range forms {
		// Hiding every "1" would wreck the text, and so give the value away.
		if len(strings.TrimSpace(form)) >= 4 {
			pairs = append(pairs, form, Hidden)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Redacted returns a copy of c that is safe to show. References stay.
func Redacted(c Config) Config {
	c = c.Clone()
	hide := func(s *Secret) {
		if s.Literal != "" {
			s.Literal = Hidden
		}
	}
	for _, registry := range c.Agent.Registries {
		if registry.Auth != nil {
			hide(&registry.Auth.Password)
		}
	}
	for i := range c.Agent.Host.Files {
		hide(&c.Agent.Host.Files[i].Content)
	}
	for _, variables := range c.Node.Instance.Environment {
		for name, value := range variables {
			if secret := secretIn(name, value); secret == value && value != "" {
				variables[name] = Hidden
			} else if secret != "" {
				variables[name] = strings.Replace(value, ":"+secret+"@", ":"+Hidden+"@", 1)
			}
		}
	}
	c.Node.Containerd.Config = redactTOML(c.Node.Containerd.Config)
	if c.Agent.Tags != nil {
		for name, profile := range c.Agent.Tags.Profiles {
			profile.Containerd.Config = redactTOML(profile.Containerd.Config)
			c.Agent.Tags.Profiles[name] = profile
		}
	}
	eachKubeletSecret(c, func(string) string { return Hidden })
	data, _ := json.Marshal(c) // A Config holds nothing that JSON cannot.
	c, _ = convert[Config](json.RawMessage(urlPassword().ReplaceAll(data, []byte("${1}"+Hidden+"@"))))
	return c
}

// redactTOML hides all of a fragment whose credentials it cannot find as written.
func redactTOML(fragment string) string {
	redacted := Redact(fragment, ctrconfig.Secrets(fragment))
	_, err := ctrconfig.Parse(redacted)
	if err != nil || slices.ContainsFunc(ctrconfig.Secrets(redacted), func(s string) bool { return s != Hidden && s != "" }) {
		return "# " + Hidden + "\n"
	}
	return redacted
}

// refuseHidden keeps a dump from being used as config where it lacks a secret.
func (l *loader) refuseHidden(v *shape.Value, field string) {
	for key, member := range v.Map() {
		l.refuseHidden(member, field+"."+shape.Clip(key))
	}
	for _, item := range v.List() {
		l.refuseHidden(item, field)
	}
	text := v.Text()
	if v.List() == nil && (text == Hidden || strings.Contains(text, ":"+Hidden+"@") ||
		strings.HasSuffix(field, "containerd.config") && strings.Contains(text, Hidden)) {
		l.refuse(v.Place, field, "holds "+Hidden+", which a dump shows in place of a secret", "put the secret back")
	}
}
