package source

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
)

// DropIns is the folder whose files are laid over all other sources.
const DropIns = "/etc/eks/nodeadm.d"

// ReadNode reads, once, the sources that the agent would: what init or
// bootstrap.sh has given it, or else uris; those that config names; the drop-ins.
func ReadNode(ctx context.Context, aws *cloud.Client, given []config.Layer, uris []string) (_ []config.Layer, err error) {
	read := func(uris ...string) (layers []config.Layer) {
		for _, uri := range uris {
			found, readErr := Read(ctx, aws, uri)
			if uri != DropIns || !errors.Is(readErr, fs.ErrNotExist) {
				layers, err = append(layers, found...), errors.Join(err, readErr)
			}
		}
		return layers
	}
	load := func(layers ...[]config.Layer) config.Config {
		cfg := config.Load(slices.Concat(layers...), config.Options{}).Config
		aws.SetEnvironment(cfg.AgentEnvironment())
		return cfg
	}
	var base []config.Layer
	for _, layer := range given {
		if layer.Data == nil { // It stands for the source that it names.
			base = append(base, read(layer.Name)...)
		} else {
			base = append(base, layer)
		}
	}
	if len(given) == 0 {
		base = read(uris...)
	}
	dropIns := read(DropIns)
	if named := read(load(base, dropIns).Agent.Sources...); len(named) > 0 {
		base = append(base, named...)
		load(base, dropIns)
	}
	return append(base, dropIns...), err
}
