package shape

import (
	"slices"
	"strconv"
	"strings"
)

// What to say of text for which HasTemplate is true.
const (
	Unexpanded     = "holds a template variable that was not expanded"
	RenderTemplate = "render the template before it becomes user data"
)

// HasTemplate reports whether text holds the syntax of a shell, Terraform,
// CloudFormation, Jinja, Go or ERB template.
func HasTemplate(text string) bool {
	for _, mark := range []string{"${", "$(", "{{", "%{", "{%", "<%"} {
		if strings.Contains(text, mark) {
			return true
		}
	}
	_, name, found := strings.Cut(text, "$")
	return found && name != "" && (name[0] == '_' || 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z')
}

// DidYouMean words a suggestion, and is empty if word is.
func DidYouMean(word string) string {
	if word == "" {
		return ""
	}
	return "did you mean " + strconv.Quote(word) + "?"
}

// Nearest returns the known word that word is most likely a slip for, or "".
func Nearest(word string, known []string) string {
	word = strings.ToLower(word)
	best, bestDistance := "", min(1+len(word)/4, 4)+1
	for _, candidate := range known {
		if gap := len(word) - len(candidate); max(gap, -gap) > bestDistance {
			continue
		}
		d := distance(word, candidate, bestDistance)
		if d < bestDistance || d == bestDistance && best != "" && candidate < best {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps from a, which is
// in lower case, to b in any case. Once past limit, it stops counting.
func distance(a, candidate string, limit int) int {
	// These stay on the stack for any name of a usual length.
	b, rows := append(make([]byte, 0, 64), candidate...), make([]int, 3*65)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
	width := len(b) + 1
	rows = slices.Grow(rows[:0], 3*width)[:3*width]
	older, above, row := rows[:width], rows[width:2*width], rows[2*width:]
	for j := range above {
		above[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range b {
			change := above[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		if slices.Min(row) > limit {
			return limit + 1
		}
		older, above, row = above, row, older
	}
	return above[len(b)]
}
