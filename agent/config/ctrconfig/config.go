// Package ctrconfig reads containerd config in any config version, or a mixture
// of them, and writes it as a given release of containerd wants it.
//
// containerd goes by a file's version line, and ignores keys of other versions
// with no more than a warning. Here each key is recognised by its own spelling.
package ctrconfig

import (
	"fmt"

	"github.com/nodeward/nodeward/agent/resource/format"
)

// Config is containerd's config in one spelling: config version 3, as
// containerd 2.1 reads it, without the version line.
type Config = format.Tree

// The plugins that make up the CRI. Config version 2 has only the first.
const (
	CRI     = "io.containerd.grpc.v1.cri"
	Images  = "io.containerd.cri.v1.images"
	Runtime = "io.containerd.cri.v1.runtime"
)

// Plugin returns the key of a plugin's setting.
func Plugin(id string, path ...string) format.Key {
	return append(format.Key{"plugins", id}, path...)
}

// Parse reads a fragment. Where it sets one thing in two spellings, the one of
// config version 3 counts.
func Parse(fragment string) (Config, error) {
	tree, problem := decode(fragment)
	if problem != nil {
		return nil, problem
	}
	normalize(tree)
	return tree, nil
}

// Merge joins fragments. A later one wins, in whichever version it is spelt.
// A lone fragment is returned as it was written.
func Merge(fragments ...string) (string, error) {
	merged, count, last := Config{}, 0, ""
	for _, fragment := range fragments {
		if fragment == "" {
			continue
		}
		config, err := Parse(fragment)
		if err != nil {
			return "", err
		}
		format.Merge(merged, config)
		count, last = count+1, fragment
	}
	if count < 2 {
		return last, nil
	}
	text, err := format.TOML.Encode(merged)
	if err != nil {
		return "", fmt.Errorf("writing the merged containerd config: %w", err)
	}
	return string(text), nil
}
