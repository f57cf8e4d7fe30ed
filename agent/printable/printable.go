// Package printable makes other people's text safe to show: it cannot steer a
// terminal, forge a line of a log, or fill a message.
package printable

import (
	"strings"
	"unicode"
)

// Block keeps line breaks and tabs, and marks all else that does not print.
func Block(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// Line is Block on one line.
func Line(text string) string {
	return Block(strings.ReplaceAll(text, "\n", "; "))
}

// Clip cuts text down to limit bytes of valid UTF-8, and shows where it did.
func Clip(text string, limit int) string {
	const more = "..."
	if len(text) > limit {
		text = text[:limit-len(more)] + more
	}
	return strings.ToValidUTF8(text, "")
}
