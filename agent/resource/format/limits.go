package format

import "fmt"

// A parsed file takes up to a hundred times its size, and the parsers recurse.
// A node's real files are a few kilobytes, and ten levels deep.
const (
	maxSize  = 256 << 10
	maxDepth = 1000
)

// checkLimits goes by brackets, and by the dots of a TOML key, without regard to quotes.
func checkLimits(data []byte) error {
	if len(data) > maxSize {
		return fmt.Errorf("it is over the limit of %d bytes", maxSize)
	}
	var brackets, dots int
	for _, c := range data {
		switch c {
		case '[', '{':
			brackets++
		case ']', '}':
			brackets = max(brackets-1, 0)
		case '.':
			dots++
		case '\n', ',':
			dots = 0
		}
		if brackets+dots > maxDepth {
			return fmt.Errorf("it is nested more than %d deep", maxDepth)
		}
	}
	return nil
}
