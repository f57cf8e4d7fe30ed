package shape

// Schema is the part of JSON Schema, draft 7, that shapes need.
type Schema struct {
	Dialect    string             `json:"$schema,omitempty"`
	Title      string             `json:"title,omitempty"`
	Type       []string           `json:"type,omitempty"`
	Enum       []string           `json:"enum,omitempty"`
	Pattern    string             `json:"pattern,omitempty"`
	Minimum    *int64             `json:"minimum,omitempty"`
	Maximum    *int64             `json:"maximum,omitempty"`
	Properties map[string]*Schema `json:"properties,omitempty"`
	Required   []string           `json:"required,omitempty"`
	// Additional is false or a *Schema.
	Additional    any       `json:"additionalProperties,omitempty"`
	MaxProperties int       `json:"maxProperties,omitempty"`
	Items         *Schema   `json:"items,omitempty"`
	OneOf         []*Schema `json:"oneOf,omitempty"`
}

// Schema describes s to an editor.
func (s *Shape) Schema() *Schema {
	switch s.Kind {
	case Struct, Union:
		out := &Schema{Type: []string{"object", "null"}, Properties: map[string]*Schema{}, Additional: false}
		for name, field := range s.Fields {
			out.Properties[name] = field.Schema()
		}
		if s.Kind == Union {
			out.Type, out.MaxProperties = []string{"string", "object"}, 1
		}
		return out
	case Map:
		return &Schema{Type: []string{"object", "null"}, Additional: s.Elem.Schema()}
	case List:
		return &Schema{Type: []string{"array", "null"}, Items: s.Elem.Schema()}
	case String:
		return &Schema{Type: []string{"string", "number", "boolean", "null"}, Enum: s.Enum}
	case Duration:
		return &Schema{Type: []string{"string"}, Pattern: `^-?(0|([0-9.]+(ns|us|µs|ms|s|m|h))+)$`}
	case Bool:
		return &Schema{Type: []string{"boolean"}}
	case Int:
		return &Schema{Type: []string{"integer"}, Minimum: &s.Min, Maximum: &s.Max}
	case Float:
		return &Schema{Type: []string{"number"}}
	default:
		return &Schema{}
	}
}
