package bundle

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
)

// A shape matches, within a line, a secret that nodeward was never told of. The
// pattern's groups are what stays. It is tried only on lines that hold one of
// the hints, since patterns are slow and journals long.
type shape struct {
	hints   []string
	pattern *regexp.Regexp
}

func shapes() []shape {
	const name = `(?:password|passwd|secret|token|(?:secret|access|api|private)[_-]?key|\bauth|key-data)`
	const named = "passw secret token key auth"
	match := func(hints, pattern string) shape { return shape{strings.Fields(hints), regexp.MustCompile(pattern)} }
	return []shape{
		match("@", `(://[^\s:/@"]*:)[^\s"]+(@)`),
		match("bearer basic", `(?i)(\b(?:bearer|basic) )[\w.~+/=-]{12,}`),
		match("k8s-aws-v1.", `(k8s-aws-v1\.)[\w-]+`),
		match("eyj", `\beyJ[\w-]+\.[\w-]+\.[\w-]+`),
		match("x-amz-", `(?i)(X-Amz-(?:Signature|Credential)=)[^\s&"]+`),
		match(named, `(?i)(`+name+`\\?["']?\s*[=:]\s*\\?")(?:[^"\\\n]|\\.)+`),
		match(named, `(?i)(`+name+`["']?\s*[=:]\s*')[^'\n]+`),
		match(named, `(?i)(`+name+`=)[^\s"'\\][^\s"]*`),
		match(named, `(?i)(^\s*[\w-]*`+name+`: +)[^\s"'].*`),
	}
}

func redact(text string, secrets []string) string {
	const hide = "${1}" + config.Hidden + "${2}"
	privateKey := regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END |\z)`)
	var clean strings.Builder
	all := shapes()
	for line := range strings.Lines(privateKey.ReplaceAllString(config.Redact(text, secrets), hide)) {
		lower := strings.ToLower(line)
		for _, s := range all {
			if slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
				line = s.pattern.ReplaceAllString(line, hide)
			}
		}
		clean.WriteString(line)
	}
	return clean.String()
}
