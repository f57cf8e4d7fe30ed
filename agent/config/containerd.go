package config

import (
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config/ctrconfig"
	"github.com/nodeward/nodeward/agent/config/shape"
)

// checkContainerd checks each TOML fragment where it was written, then joins them.
func (l *loader) checkContainerd(c *Containerd, v *shape.Value) {
	const field = "spec.containerd.config"
	var fragments []string
	for _, fragment := range v.Get("config").List() {
		problems := ctrconfig.Check(fragment.Text())
		for _, p := range problems {
			at := fragment.Place
			at.Line += max(p.Line-1, 0)
			message := p.Message
			if p.Key != "" {
				message = p.Key + ": " + message
			}
			near := shape.Nearest(p.Key[strings.LastIndexByte(p.Key, '.')+1:], p.Known)
			l.add(shape.Problem{Place: at, Field: field, Message: message, Suggestion: shape.DidYouMean(near)}, p.Fatal)
		}
		if !slices.ContainsFunc(problems, func(p ctrconfig.Problem) bool { return p.Fatal }) {
			fragments = append(fragments, fragment.Text())
		}
	}
	c.Config = ""
	if len(fragments) == 0 {
		return
	}
	var err error
	if c.Config, err = ctrconfig.Merge(fragments...); err != nil {
		l.refuse(place(v, "config"), field, "cannot be merged with the earlier fragments: "+err.Error(), "")
	}
}
