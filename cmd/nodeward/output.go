package main

import (
	"encoding/json"
	"os"
	"time"

	"github.com/nodeward/nodeward/agent/view"
)

// output is the flag that every command for seeing has.
type output struct {
	JSON bool `help:"Print JSON."`
}

func show[T any](o output, value T, text func(view.Screen, T)) error {
	if !o.JSON {
		text(view.Screen{Out: os.Stdout, Colour: colour(os.Stdout), Now: time.Now()}, value)
		return nil
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
