// Package format reads and writes the kinds of config file that nodeward
// manages, so that they can be compared, shared and overlaid by key.
package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// Tree is a parsed file.
type Tree = map[string]any

// Format is a file's syntax.
type Format string

const (
	// Text has no structure: its tree has the one key "".
	Text Format = ""
	// JSON is an object. It is read as kubelet reads it, so YAML passes too.
	JSON Format = "json"
	// TOML is containerd's syntax.
	TOML Format = "toml"
	// Env is a systemd EnvironmentFile. See Environment.
	Env Format = "env"
)

// Parse returns the meaning of data.
func (f Format) Parse(data []byte) (Tree, error) {
	tree := Tree{}
	if err := checkLimits(data); f != Text && err != nil {
		return tree, err
	}
	switch f {
	case JSON:
		return parseJSON(data)
	case TOML:
		return tree, toml.Unmarshal(data, &tree)
	case Env:
		return parseEnv(string(data)), nil
	default:
		return Tree{"": string(data)}, nil
	}
}

func parseJSON(data []byte) (Tree, error) {
	if !json.Valid(data) {
		var tree Tree
		err := yaml.Unmarshal(data, &tree)
		if err == nil {
			data, err = json.Marshal(tree)
		}
		if err != nil {
			return nil, err
		}
	}
	var tree Tree
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // The runtime spec's limits need all 64 bits.
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	if tree == nil {
		return nil, errors.New("no object")
	}
	keepNulls(tree)
	return tree, nil
}

// keepNulls tells null from absent: in a kubelet drop-in, null removes a default.
func keepNulls(tree Tree) {
	for name, value := range tree {
		if table, isTable := value.(Tree); isTable {
			keepNulls(table)
		} else if value == nil {
			tree[name] = json.RawMessage("null")
		}
	}
}

// Encode writes a tree. Equal trees give equal bytes.
func (f Format) Encode(tree Tree) ([]byte, error) {
	switch f {
	case JSON:
		data, err := json.MarshalIndent(tree, "", "    ")
		return append(data, '\n'), err
	case TOML:
		return toml.Marshal(tree)
	case Env:
		return encodeEnv(tree), nil
	default:
		if tree[""] == nil {
			return nil, nil
		}
		return fmt.Append(nil, tree[""]), nil
	}
}
