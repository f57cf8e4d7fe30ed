package payload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/shape"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/agent/userdata"
)

// DocumentsType is the type of a part that is documents outside MIME.
const DocumentsType = "application/yaml"

// Contents is any user data, taken apart.
type Contents struct {
	// Parts has a body for all but documents.
	Parts []Part
	// Faults are those of the parts that are for cloud-init.
	Faults config.Faults

	// first is what the node reads in place of user data, and dropIns what it
	// reads after its sources.
	first, dropIns []config.Layer
}

// Layers returns the layers in the order in which a node reads them.
func (c Contents) Layers(sources []config.Layer) []config.Layer {
	return slices.Concat(c.first, sources, c.dropIns)
}

// Open takes user data apart. Beside what a node reads directly, it finds the
// config that a cloud-config or Ignition would write for it.
func Open(layer config.Layer) (c Contents, err error) {
	text := layer.Data
	if decoded, err := userdata.DecodeBase64(text); err == nil {
		text = decoded
	}
	if files, ok := ignitionFiles(text); ok {
		c.addFiles(layer.Name, files)
		return c, nil
	}
	parts, err := userdata.Decode(layer.Data)
	if err != nil {
		if bytes.Contains(text, []byte(`"ignition"`)) && !json.Valid(text) {
			return c, fmt.Errorf("%s: looks like an Ignition config, but is not valid JSON", layer.Name)
		}
		if start := bytes.TrimSpace(text); bytes.HasPrefix(start, []byte("<")) || bytes.Contains(start, []byte("[settings")) {
			return Contents{Parts: []Part{{Type: plainType, Body: string(text)}}, first: []config.Layer{layer}}, nil // Windows, Bottlerocket.
		}
		return c, fmt.Errorf("%s: %w", layer.Name, err)
	}
	c.first = []config.Layer{layer}
	for _, p := range parts {
		switch part := NewPart(p.Type, string(p.Body)); {
		case p.Number == 0 && p.Documents:
			c.Parts = append(c.Parts, Part{Type: DocumentsType})
		case p.Documents || p.Mislabelled:
			c.Parts = append(c.Parts, Part{Type: part.Type})
		case part.Type == cloudConfigType:
			c.addCloudConfig(layer.Name, p)
		default:
			c.Parts = append(c.Parts, part)
		}
	}
	return c, nil
}

func (c *Contents) addCloudConfig(origin string, p userdata.Part) {
	part := Part{Type: cloudConfigType, Body: string(p.Body)}
	documents, problem := shape.Parse(p.Body)
	if problem != nil {
		c.Faults = append(c.Faults, config.Fault{Source: origin, Part: p.Number, Line: p.Line + problem.Line - 1, Message: problem.Message, Suggestion: problem.Suggestion})
		part.Private = true
	}
	var files []file
	for _, document := range documents {
		files = append(files, takeFiles(document)...)
	}
	if len(files) > 0 {
		rest, _ := yaml.Marshal(documents[0]) // It has just been parsed.
		part.Body = string(rest)
	}
	c.Parts = append(c.Parts, part)
	c.addFiles(origin, files)
}

// file is one that user data writes.
type file struct {
	path, content string
	// private is set if not everyone may read it.
	private bool
}

func (c *Contents) addFiles(origin string, files []file) {
	for _, f := range files {
		part := NewPart("", f.content)
		layer := config.Layer{Name: origin + ": " + f.path, Data: []byte(f.content)}
		switch {
		case f.path == configPath:
			part, c.first = Part{Type: DocumentsType}, append(c.first, layer)
		case path.Dir(f.path) == source.DropIns:
			part, c.dropIns = Part{Type: DocumentsType}, append(c.dropIns, layer)
		case strings.HasPrefix(f.path, scriptFolder):
			part.Type = scriptType
		default:
			part.Private = f.private
		}
		part.Path = f.path
		c.Parts = append(c.Parts, part)
	}
	slices.SortStableFunc(c.dropIns, func(a, b config.Layer) int { return strings.Compare(a.Name, b.Name) })
}
