package install

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nodeward/nodeward/agent/resource/format"
)

// EnvironmentFile has the agent's variables. Only root may read it.
const EnvironmentFile = "/etc/nodeward/environment"

const sessionToken = "AWS_SESSION_TOKEN"

// LoadEnvironment gives this process the agent's variables, so that kubelet's
// token and a person's commands reach AWS as the agent does. Those that the
// process has already stay, unless it is to see just what the agent sees.
func LoadEnvironment(replace bool) {
	content, _ := os.ReadFile(EnvironmentFile) // There is none, or this is not root.
	for name, value := range format.ParseEnvironment(string(content)) {
		if _, set := os.LookupEnv(name); replace || !set {
			_ = os.Setenv(name, value) // systemd passes over a bad name too.
		}
	}
}

// environment returns the file with the settings' variables added, if there are any.
func (m *machine) environment(settings Settings) ([]file, error) {
	given, err := m.variables(settings)
	if err != nil {
		return nil, err
	}
	content := m.text(EnvironmentFile)
	earlier := format.ParseEnvironment(content)
	vars := maps.Clone(earlier)
	for name, value := range given {
		vars[name] = value
		if value == "" {
			delete(vars, name)
		}
	}
	if !maps.Equal(vars, earlier) {
		content = string(format.Environment(vars))
		m.say("The agent's variables: %s", strings.Join(slices.Sorted(maps.Keys(vars)), " "))
	} else if content == "" {
		return nil, nil
	}
	return []file{{path: EnvironmentFile, content: content, mode: 0o600}}, nil
}

// variables returns those to set. An empty one is to be dropped.
func (m *machine) variables(settings Settings) (map[string]string, error) {
	name := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	carried := regexp.MustCompile(`^(AWS_\w+|S3_\w+|(?i:(https?|no|all)_proxy))$`)
	caller, vars := map[string]string{}, map[string]string{}
	for _, assignment := range settings.Environ {
		key, value, _ := strings.Cut(assignment, "=")
		caller[key] = value
		if carried.MatchString(key) && value != "" {
			vars[key] = value
		}
	}
	if vars[sessionToken] != "" && !slices.Contains(settings.Env, sessionToken) {
		m.say("Note: your AWS keys are left out, since the node would be cut off when they expire. --env %s takes them.", sessionToken)
		for _, key := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", sessionToken, "AWS_SECURITY_TOKEN", "AWS_CREDENTIAL_EXPIRATION"} {
			delete(vars, key)
		}
	}
	for i, assignment := range settings.Env {
		key, value, assigns := strings.Cut(assignment, "=")
		if !name.MatchString(key) { // What it is instead may be a secret.
			return nil, fmt.Errorf("--env number %d is not NAME or NAME=VALUE, with a name of letters, digits and _", i+1)
		}
		if !assigns {
			value = caller[key]
			if value == "" {
				return nil, fmt.Errorf("--env %s: the variable is not set; sudo passes it on with --preserve-env=%[1]s", key)
			}
		}
		vars[key] = value
	}
	for key, value := range vars {
		if !isText(strings.NewReplacer("\n", "", "\t", "").Replace(value)) {
			return nil, fmt.Errorf("%s holds a control character, such as a carriage return, or is not UTF-8; mend it, or leave it out with --env %[1]s=", key)
		}
	}
	return vars, nil
}

// isText reports whether systemd takes text for a line of UTF-8.
func isText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Noncharacter_Code_Point)
	})
}
