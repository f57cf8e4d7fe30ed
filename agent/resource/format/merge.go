package format

// Merge lays src over dst, table by table. Any other value, a list included,
// replaces what was there. dst shares no table with src afterwards.
func Merge(dst, src Tree) {
	for name, value := range src {
		if table, isTable := value.(Tree); isTable {
			below, _ := dst[name].(Tree)
			if below == nil {
				below = Tree{}
			}
			Merge(below, table)
			value = below
		}
		dst[name] = value
	}
}
