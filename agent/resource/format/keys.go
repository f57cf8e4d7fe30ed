package format

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Key is the path to a value in a Tree.
type Key []string

// String writes the key as TOML would.
func (k Key) String() string {
	parts := slices.Clone(k)
	for i, part := range parts {
		if strings.ContainsAny(part, ". \t\r\n") {
			parts[i] = strconv.Quote(part)
		}
	}
	return strings.Join(parts, ".")
}

// Under reports whether k is one of prefixes, or lies below one. In a prefix,
// "*" stands for any one name.
func (k Key) Under(prefixes ...Key) bool {
	return slices.ContainsFunc(prefixes, func(prefix Key) bool {
		return len(k) >= len(prefix) &&
			slices.EqualFunc(k[:len(prefix)], prefix, func(name, want string) bool { return name == want || want == "*" })
	})
}

// Get returns the value at k, or nil.
func (k Key) Get(tree Tree) any {
	var value any = tree
	for _, name := range k {
		table, _ := value.(Tree)
		value = table[name]
	}
	return value
}

// Set puts value at k. A nil value removes k, and the tables that this empties.
func (k Key) Set(tree Tree, value any) {
	if len(k) > 1 {
		table, isTable := tree[k[0]].(Tree)
		if !isTable && value == nil {
			return
		} else if !isTable {
			table = Tree{}
		}
		k[1:].Set(table, value)
		value = nil
		if len(table) > 0 {
			value = table
		}
	}
	if value == nil {
		delete(tree, k[0])
	} else {
		tree[k[0]] = value
	}
}

// Changed lists, in order, the keys at which two trees hold different values.
// A list is one value. An empty table means the same as none.
func Changed(a, b Tree) []Key {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	var keys []Key
	for _, name := range slices.Compact(names) {
		tableA, isTableA := a[name].(Tree)
		tableB, isTableB := b[name].(Tree)
		if (isTableA || a[name] == nil) && (isTableB || b[name] == nil) {
			for _, key := range Changed(tableA, tableB) {
				keys = append(keys, append(Key{name}, key...))
			}
		} else if !reflect.DeepEqual(a[name], b[name]) {
			keys = append(keys, Key{name})
		}
	}
	return keys
}
