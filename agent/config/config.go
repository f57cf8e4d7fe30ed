// Package config holds what users ask of a node: nodeadm's NodeConfig and
// nodeward's AgentConfig, merged and validated. It does no I/O, and builds on
// every platform, so that the workstation's binary shares it.
package config

import "maps"

// Config is the merged, validated result of all layers. Faults that boot sets
// aside are already gone from it. It survives a round trip through JSON
// unchanged, which is how generations are stored.
type Config struct {
	Node  NodeSpec  `json:"node"`
	Agent AgentSpec `json:"agent"`
}

// Layer is one source's bytes, as they arrived.
type Layer struct {
	// Name is the source's URI or path, as messages show it.
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Tree is a document whose shape belongs to another program.
type Tree = map[string]any

// AgentEnvironment returns the variables that are meant for the agent itself.
func (c Config) AgentEnvironment() map[string]string {
	variables := map[string]string{}
	maps.Copy(variables, c.Node.Instance.Environment["default"])
	maps.Copy(variables, c.Node.Instance.Environment["nodeadm"])
	return variables
}
