package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

func encodeJSON(d document) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(d); err != nil {
		return nil, fmt.Errorf("writing the %s: %w", d.Kind, err)
	}
	// JSON is read as YAML, which takes these characters only if escaped.
	var escaped []byte
	for _, r := range out.String() {
		if 0x7f <= r && r <= 0x9f || r == 0xfeff || r == 0xfffe || r == 0xffff {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped, nil
}

func encodeYAML(d document) ([]byte, error) {
	data, err := encodeJSON(d)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(toYAML(decoder)), encoder.Close()); err != nil {
		return nil, fmt.Errorf("writing the %s: %w", d.Kind, err)
	}
	return out.Bytes(), nil
}

// toYAML reads one value of valid JSON, and keeps the order of its keys.
func toYAML(decoder *json.Decoder) *yaml.Node {
	token, _ := decoder.Token()
	switch t := token.(type) {
	case json.Delim:
		n := &yaml.Node{Kind: yaml.MappingNode}
		if t == '[' {
			n.Kind = yaml.SequenceNode
		}
		for decoder.More() {
			n.Content = append(n.Content, toYAML(decoder))
		}
		_, _ = decoder.Token()
		return n
	case string:
		n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: t}
		// YAML 1.1 reads words such as "no" as booleans, and a block loses leading white space.
		if isBool := false; n.Decode(&isBool) == nil || t == "<<" || strings.TrimSpace(t[:min(len(t), 1)]) == "" || strings.ContainsAny(t, "\u0085\u2028\u2029\ufeff") {
			n.Style = yaml.DoubleQuotedStyle
		}
		return n
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(t)}
	}
}
