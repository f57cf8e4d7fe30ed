package userdata

import "bytes"

// dedent removes the first line's indentation from every line that has it,
// which undoes an indented here-document.
func dedent(text []byte) []byte {
	indent := firstIndent(text)
	if len(indent) == 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		out = append(out, bytes.TrimPrefix(line, indent)...)
	}
	return out
}

// isIndented reports whether every line has the first one's indentation. In
// YAML, removing it from only some of the lines would change their meaning.
func isIndented(text []byte) bool {
	indent := firstIndent(text)
	for line := range bytes.Lines(text) {
		if !bytes.HasPrefix(line, indent) && len(bytes.TrimSpace(line)) > 0 {
			return false
		}
	}
	return true
}

func firstIndent(text []byte) []byte {
	lead := text[:len(text)-len(bytes.TrimLeft(text, " \t\n"))]
	return lead[bytes.LastIndexByte(lead, '\n')+1:]
}
