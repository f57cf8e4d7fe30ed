package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeward/nodeward/agent/config/ctrconfig"
)

// Hidden stands in for a secret in every output.
const Hidden = "<redacted>"

// Secrets returns every registry password and file content, given in place or
// by reference, in a fixed order.
func Secrets(c Config) (secrets []Secret) {
	for _, host := range slices.Sorted(maps.Keys(c.Agent.Registries)) {
		if auth := c.Agent.Registries[host].Auth; auth != nil {
			secrets = append(secrets, auth.Password)
		}
	}
	for _, f := range c.Agent.Host.Files {
		secrets = append(secrets, f.Content)
	}
	return secrets
}

// Sensitive returns the texts in c that no output may hold: passwords, those in
// proxy URLs and containerd's config among them, variables that are named like
// secrets, and the content of files that not everyone may read.
func Sensitive(c Config) (texts []string) {
	for _, registry := range c.Agent.Registries {
		if registry.Auth != nil {
			texts = append(texts, registry.Auth.Password.Literal)
		}
	}
	for _, f := range c.Agent.Host.Files {
		if mode, err := strconv.ParseUint(f.Mode, 8, 32); err == nil && mode&0o004 == 0 {
			texts = append(texts, f.Content.Literal)
		}
	}
	for _, variables := range c.Node.Instance.Environment {
		for name, value := range variables {
			texts = append(texts, secretIn(name, value))
		}
	}
	texts = append(texts, ctrconfig.Secrets(c.Node.Containerd.Config)...)
	if c.Agent.Tags != nil {
		for _, profile := range c.Agent.Tags.Profiles {
			texts = append(texts, ctrconfig.Secrets(profile.Containerd.Config)...)
		}
	}
	slices.Sort(texts)
	return slices.DeleteFunc(slices.Compact(texts), func(text string) bool { return text == "" })
}

// secretIn returns the part of a variable's value that is secret, if any. It
// does not parse URLs, since a password is often what keeps one from parsing.
func secretIn(name, value string) string {
	name = strings.ToUpper(name)
	for _, suffix := range []string{"PASSWORD", "PASSWD", "TOKEN", "SECRET", "SECRET_KEY", "ACCESS_KEY", "API_KEY"} {
		if strings.HasSuffix(name, suffix) {
			return value
		}
	}
	at := strings.LastIndexByte(value, '@')
	if at < 0 || !strings.Contains(value[:at], "://") && !strings.HasSuffix(name, "_PROXY") {
		return ""
	}
	userinfo := value[:at]
	if _, rest, ok := strings.Cut(userinfo, "://"); ok {
		userinfo = rest
	}
	_, password, _ := strings.Cut(userinfo, ":")
	return password
}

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
			if line = strings.TrimSpace(line); len(line) >= 8 {
				forms = append(forms, line)
			}
		}
	}
	// The longest goes first, so that a secret within another leaves nothing behind.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, form := range forms {
		if strings.TrimSpace(form) != "" {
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
