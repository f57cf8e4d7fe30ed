package config

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// MarshalJSON writes a secret as users do: a string, or a reference.
func (s Secret) MarshalJSON() ([]byte, error) {
	if s.Ref() == "" {
		return json.Marshal(s.Literal)
	}
	type reference Secret
	return json.Marshal(reference(s))
}

// UnmarshalJSON reads what MarshalJSON writes.
func (s *Secret) UnmarshalJSON(data []byte) error {
	*s = Secret{}
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &s.Literal)
	}
	type reference Secret
	return json.Unmarshal(data, (*reference)(s))
}

// UnmarshalJSON keeps the integers in Config whole.
func (k *Kubelet) UnmarshalJSON(data []byte) error {
	type plain Kubelet
	return unmarshalWithTree(data, (*plain)(k), &k.Config)
}

// UnmarshalJSON keeps the integers in BaseRuntimeSpec whole.
func (c *Containerd) UnmarshalJSON(data []byte) error {
	type plain Containerd
	return unmarshalWithTree(data, (*plain)(c), &c.BaseRuntimeSpec)
}

func unmarshalWithTree(data []byte, into any, tree *Tree) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(into)
	typeNumbers(*tree)
	return err
}

// typeNumbers makes each json.Number an int64, else a uint64, else a float64.
func typeNumbers(value any) any {
	switch v := value.(type) {
	case Tree:
		for key := range v {
			v[key] = typeNumbers(v[key])
		}
	case []any:
		for i := range v {
			v[i] = typeNumbers(v[i])
		}
	case json.Number:
		if i, err := v.Int64(); err == nil {
			return i
		}
		if u, err := strconv.ParseUint(v.String(), 10, 64); err == nil {
			return u
		}
		f, _ := v.Float64()
		return f
	}
	return value
}

// convert gives a T by way of JSON. It is for values that are known to fit.
func convert[T any](from any) (to T, err error) {
	data, err := json.Marshal(from)
	if err != nil {
		return to, err
	}
	err = json.Unmarshal(data, &to)
	return to, err
}

// Clone returns a deep copy in which all that is empty is nil, so that configs
// that mean the same are deeply equal.
func (c Config) Clone() Config {
	clone, _ := convert[Config](c) // A Config holds nothing that JSON cannot.
	return clone
}
