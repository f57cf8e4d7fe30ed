// Package secret keeps plain secrets out of user data, and out of what is shown of it.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nodeward/nodeward/agent/config"
)

// patterns match how scripts and units usually spell a secret, which is the
// last group. A value that a variable, a command or a file supplies is none.
var patterns = sync.OnceValue(func() (all []*regexp.Regexp) {
	const (
		name  = `(?:password|passwd|passwordhash|token|secret|(?:secret|access|api|license)[_-]?key|activation-code)`
		value = `('[^'\n]+'|"[^"$\x60\n][^"\n]*"|[^\s"'$\x60/{<|>(=-][^\s;"']*)`
	)
	for _, pattern := range []string{
		name + `(?:=|": *)` + value,
		`(?m)^[ \t-]*"?[\w.-]*` + name + `"?(?::| =) *` + value,
		`--` + name + ` +` + value,
		`\blogin\b.* -p +` + value,
		`\bcurl\b.* (?:-u|--user) +["']?[^\s:]+:` + value,
		`authorization: *(?:bearer|basic|token) +` + value,
		`"auth": *` + value,
		`://[^\s:/@]+:([^\s$/][^\s/]*)@`,
		`-----BEGIN [A-Z ]*PRIVATE KEY-----((?s:.*?))(?:-----END|\z)`,
	} {
		all = append(all, regexp.MustCompile("(?i)"+pattern))
	}
	return all
})

// inText returns the start and end of each secret in text, in order.
func inText(text string) (spans [][]int) {
	if text == "" {
		return nil
	}
	for _, pattern := range patterns() {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			span := match[len(match)-2:]
			if !slices.Contains([]string{"true", "false", "yes", "no", "null"}, strings.Trim(text[span[0]:span[1]], `"',`)) {
				spans = append(spans, span)
			}
		}
	}
	slices.SortFunc(spans, slices.Compare)
	return spans
}

// Hide hides the known secrets in a script, and all that looks like one.
func Hide(text string, known []string) string {
	var out strings.Builder
	end := 0
	for _, span := range inText(text) {
		if span[0] >= end {
			out.WriteString(text[end:span[0]] + config.Hidden)
		}
		end = max(end, span[1])
	}
	return config.Redact(out.String()+text[end:], known)
}

// Redacted is config.Redacted, with hooks and units treated as scripts are.
func Redacted(c config.Config) config.Config {
	known := config.Sensitive(c)
	c = config.Redacted(c)
	for _, s := range scripts(&c) {
		*s.text = Hide(*s.text, known)
	}
	return c
}

// script is a field that holds commands.
type script struct {
	field string
	text  *string
}

func scripts(c *config.Config) (all []script) {
	for i := range c.Agent.Hooks.BeforeStart {
		all = append(all, script{"hooks.beforeStart", &c.Agent.Hooks.BeforeStart[i]})
	}
	for i := range c.Agent.Hooks.AfterReady {
		all = append(all, script{"hooks.afterReady", &c.Agent.Hooks.AfterReady[i]})
	}
	for i, unit := range c.Agent.Host.Units {
		all = append(all, script{"the unit " + unit.Name, &c.Agent.Host.Units[i].Content})
	}
	return all
}
