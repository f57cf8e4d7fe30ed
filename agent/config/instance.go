package config

import (
	"net/netip"
	"path"
	"strconv"
	"strings"
	"unicode"

	"github.com/nodeward/nodeward/agent/config/shape"
)

func (l *loader) checkInstance(instance *Instance, v *shape.Value) {
	if storage := &instance.LocalStorage; storage.MountPath != "" {
		var ok bool
		if storage.MountPath, ok = cleanPath(storage.MountPath); !ok {
			l.refuseText(v.Get("localStorage", "mountPath"), "spec.instance.localStorage.mountPath", wantsPath, "")
		}
	}
	for service, variables := range instance.Environment {
		field := "spec.instance.environment." + shape.Clip(service)
		if !isUnitName(service + ".service") {
			l.setAside(place(v, "environment", service), field, `is not "default" or the name of a service`, "")
			delete(instance.Environment, service)
			continue
		}
		for name, value := range variables {
			variables[name] = strings.TrimRight(value, "\n") // As a YAML block leaves it.
			if message, suggestion := checkVariable(name, variables[name]); message != "" {
				l.setAside(place(v, "environment", service, name), field+"."+shape.Clip(name), message, suggestion)
				delete(variables, name)
			}
		}
	}
	instance.Network.Nameservers = l.words(v.Get("network", "nameservers"), "spec.instance.network.nameservers", "an IP address", isNameserver)
	instance.Network.Domains = l.words(v.Get("network", "domains"), "spec.instance.network.domains", "a domain", func(domain string) bool {
		return isWord("a"+strings.TrimPrefix(domain, "~"), "-._")
	})
}

func checkVariable(name, value string) (message, suggestion string) {
	isProxy := strings.HasSuffix(strings.ToLower(name), "_proxy")
	switch {
	case name == "" || !isWord("a"+name, "_") || unicode.IsDigit(rune(name[0])):
		return "is not a variable's name", `write NAME: value, with letters, digits and "_" in the name`
	case strings.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) && (isProxy || r != '\n' && r != '\t') }):
		return "holds a line break or control character that it cannot carry", "write it on one line"
	case isProxy && (strings.Contains(value, "${") || strings.Contains(value, "{{")):
		return shape.Unexpanded, shape.RenderTemplate
	}
	return "", ""
}

// words returns the valid words of a list, whose items may hold several.
func (l *loader) words(list *shape.Value, field, wants string, valid func(string) bool) (words []string) {
	for _, item := range list.List() {
		for _, word := range strings.FieldsFunc(item.Text(), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			if valid(word) {
				words = append(words, word)
			} else {
				l.setAside(item.Place, field, strconv.Quote(word)+" is not "+wants, "")
			}
		}
	}
	return words
}

// isNameserver takes resolved.conf's ADDRESS[:PORT][%LINK][#NAME].
func isNameserver(text string) bool {
	if i := strings.IndexAny(text, "%#"); i >= 0 && isWord(text[i+1:], "-._#") {
		text = text[:i]
	}
	_, addrErr := netip.ParseAddr(text)
	_, portErr := netip.ParseAddrPort(text)
	return (addrErr == nil || portErr == nil) && !strings.Contains(text, "%")
}

const wantsPath = `wants an absolute path below /, with no ".." or control character in it`

// cleanPath drops doubled and trailing slashes.
func cleanPath(text string) (string, bool) {
	clean := path.Clean(text)
	return clean, len(text) < 4096 && path.IsAbs(text) && clean != "/" && !strings.Contains(text+"/", "/../") &&
		!strings.ContainsFunc(text, unicode.IsControl) && !strings.Contains(text, "${") && !strings.Contains(text, "{{")
}

func isUnitName(name string) bool {
	switch path.Ext(name) {
	case ".service", ".socket", ".timer", ".path", ".mount", ".automount", ".swap", ".target", ".slice":
		return len(name) <= 255 && isWord(name, `:-_.\@`)
	}
	return false
}
