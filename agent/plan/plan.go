// Package plan turns config and facts into the resources that a node should
// have. It does no I/O: equal inputs give equal bytes.
package plan
