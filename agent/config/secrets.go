package config

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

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
// any URL and in containerd's config among them, variables that are named like
// secrets, and the content of files that not everyone may read.
func Sensitive(c Config) (texts []string) {
	c = c.Clone()
	for _, registry := range c.Agent.Registries {
		if registry.Auth != nil {
			texts = append(texts, registry.Auth.Password.Literal)
		}
	}
	for _, f := range c.Agent.Host.Files {
		if mode, err := strconv.ParseUint(f.Mode, 8, 32); err == nil && mode&0o004 == 0 && !isTrivial(f.Content.Literal) {
			texts = append(texts, f.Content.Literal)
		}
	}
	for _, variables := range c.Node.Instance.Environment {
		for name, value := range variables {
			if !isTrivial(value) {
				texts = append(texts, secretIn(name, value))
			}
		}
	}
	texts = append(texts, ctrconfig.Secrets(c.Node.Containerd.Config)...)
	if c.Agent.Tags != nil {
		for _, profile := range c.Agent.Tags.Profiles {
			texts = append(texts, ctrconfig.Secrets(profile.Containerd.Config)...)
		}
	}
	eachKubeletSecret(c, func(text string) string {
		texts = append(texts, text)
		return text
	})
	data, _ := json.Marshal(c) // A Config holds nothing that JSON cannot.
	for _, match := range urlPassword().FindAllSubmatch(data, -1) {
		password, _ := strconv.Unquote(`"` + string(match[2]) + `"`)
		texts = append(texts, password)
	}
	slices.Sort(texts)
	return slices.DeleteFunc(slices.Compact(texts), func(text string) bool { return text == "" })
}

// isTrivial reports whether a file or variable holds no more than a switch, such
// as 1 or true. Hiding that wherever it occurs would garble text, and give it away.
func isTrivial(value string) bool { return len(strings.TrimSpace(value)) <= len("false") }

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

// urlPassword matches in JSON. Its groups are what precedes a URL's password, and the password.
var urlPassword = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://[^/:@\s"\\]*:)((?:[^/\s"\\]|\\u)+)@`)
})

// eachKubeletSecret replaces the credentials that kubelet can be given, which
// are those for fetching static pods.
func eachKubeletSecret(c Config, replace func(string) string) {
	kubelets := []Kubelet{c.Node.Kubelet}
	if c.Agent.Tags != nil {
		for _, profile := range c.Agent.Tags.Profiles {
			kubelets = append(kubelets, profile.Kubelet)
		}
	}
	for _, k := range kubelets {
		headers, _ := k.Config["staticPodURLHeader"].(Tree)
		for _, list := range headers {
			values, _ := list.([]any)
			for i, value := range values {
				text, _ := value.(string)
				values[i] = replace(text)
			}
		}
		for i, flag := range k.Flags {
			if name, value, ok := strings.Cut(flag, "--manifest-url-header="); ok {
				k.Flags[i] = name + "--manifest-url-header=" + replace(value)
			}
		}
	}
}
