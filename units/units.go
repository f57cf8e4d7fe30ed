// Package units holds the systemd units and other fixed files that go on a node.
// agent/install says where each goes.
package units

import "embed"

//go:embed *.service *.slice *.conf *.sh
var files embed.FS

// Text returns the content of one of this folder's files.
func Text(name string) string {
	content, err := files.ReadFile(name)
	if err != nil {
		panic(err) // The names are constants.
	}
	return string(content)
}
