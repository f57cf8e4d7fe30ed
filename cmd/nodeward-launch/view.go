package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/printable"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/payload"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/secret"
)

// view is what decode shows.
type view struct {
	Parts  []payload.Part `json:"parts"`
	Config *config.Config `json:"config,omitempty"`
	Faults config.Faults  `json:"faults,omitempty"`
}

func newView(contents payload.Contents, result config.Result, showSecrets bool) view {
	parts := contents.Parts
	v := view{Parts: parts, Faults: append(contents.Faults, result.Faults...)}
	if !showSecrets {
		known := config.Sensitive(result.Config)
		for i, part := range parts {
			parts[i].Body = secret.Hide(part.Body, known)
			if part.Private {
				parts[i].Body = config.Hidden
			}
		}
		result.Config = secret.Redacted(result.Config)
	}
	if result.Documents {
		v.Config = &result.Config
	}
	return v
}

// print writes the parts as comments, so that the whole is valid config.
func (v view) print(s streams) error {
	var out []byte
	for i, part := range v.Parts {
		out = fmt.Appendf(out, "# Part %d: %s\n", i+1, printable.Line(strings.TrimSpace(part.Type+" "+part.Path)))
		for line := range strings.Lines(part.Body) {
			out = fmt.Appendf(out, "#   %s\n", printable.Line(strings.TrimSuffix(line, "\n")))
		}
	}
	if v.Config != nil {
		text, err := config.Dump(*v.Config)
		if err != nil {
			return err
		}
		out = fmt.Appendf(out, "---\n%s", text)
	}
	_, err := s.out.Write(out)
	for _, fault := range v.Faults {
		fmt.Fprintln(s.err, fault.Error())
	}
	return err
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
