// Package secret gives the plan the values of config's secrets.
package secret

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
)

// Value returns the secret of a field. Where there is none yet, it notes that
// in p: the node waits for a secret that is on its way, and goes on, degraded,
// without one that it was refused.
func Value(p *resource.Plan, field string, s config.Secret, lookups facts.Lookups) (string, bool) {
	if s.Ref() == "" {
		return s.Literal, true
	}
	if value, ok := lookups.Secrets[s.Ref()]; ok {
		return value, true
	}
	if reason, refused := lookups.Refused[s.Ref()]; refused {
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s is left out: %s", field, reason))
	} else {
		p.Waiting = append(p.Waiting, "the secret of "+field)
	}
	return "", false
}

// InVariable reports whether an environment variable may hold a secret. It errs
// on the side of yes, which costs only a file's mode: an @ may end a URL's
// password, however badly that is escaped.
func InVariable(name, value string) bool {
	return strings.Contains(value, "@") || slices.ContainsFunc([]string{"PASS", "SECRET", "TOKEN", "KEY", "CREDENTIAL", "AUTH"},
		func(word string) bool { return strings.Contains(strings.ToUpper(name), word) })
}
