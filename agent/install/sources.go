package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/source"
)

// sourcesDropIn gives the agent's unit its sources, each on a line of its own.
const sourcesDropIn = adminUnits + agentUnit + ".d/10-sources.conf"

const sourceStart, sourceEnd = `  "--config-source=`, `"`

// escapes are the pairs of what systemd would act on, and how that is kept as text.
var escapes = []string{`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$"}

// Sources returns what the agent of this machine reads first: as a rule, user data.
func Sources() []string {
	content, _ := os.ReadFile(sourcesDropIn) // Most nodes have none.
	return parseSources(string(content))
}

func parseSources(dropIn string) (uris []string) {
	reversed := slices.Clone(escapes)
	slices.Reverse(reversed)
	for line := range strings.Lines(dropIn) {
		if rest, ok := strings.CutPrefix(line, sourceStart); ok {
			quoted := strings.TrimSuffix(strings.TrimRight(rest, " \\\n"), sourceEnd)
			uris = append(uris, strings.NewReplacer(reversed...).Replace(quoted))
		}
	}
	if uris == nil {
		return []string{source.UserData}
	}
	return uris
}

// checkSources returns the sources as an agent that starts later, and elsewhere, must name them.
func checkSources(uris []string) (checked []string, err error) {
	for _, uri := range uris {
		if err := source.Check(uri); err != nil {
			return nil, err
		}
		path, local := source.Path(uri)
		if uri == "-" || local && (strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/")) {
			return nil, fmt.Errorf("the agent could not read the source %s later: save it in a file, and name that", uri)
		}
		if local && !filepath.IsAbs(path) {
			if uri, err = filepath.Abs(path); err != nil {
				return nil, err
			}
		}
		if !isText(uri) {
			return nil, fmt.Errorf("the source %q holds a control character, or is not UTF-8", uri)
		}
		checked = append(checked, uri)
	}
	return checked, nil
}

// setSources leaves the sources as they are, if it is given none.
func (m *machine) setSources(uris []string) {
	dropIn := file{path: sourcesDropIn, mode: 0o644}
	if uris == nil {
		return
	} else if slices.Equal(uris, []string{source.UserData}) {
		m.remove(dropIn)
		return
	}
	dropIn.content = "[Service]\nExecStart=\nExecStart=" + m.binary() + " run"
	for _, uri := range uris {
		if path, local := source.Path(uri); local && !m.exists(path) {
			m.say("Note: there is no %s yet. The agent will wait for it.", path)
		}
		dropIn.content += " \\\n" + sourceStart + strings.NewReplacer(escapes...).Replace(uri) + sourceEnd
	}
	dropIn.content += "\n"
	m.put(dropIn)
}
