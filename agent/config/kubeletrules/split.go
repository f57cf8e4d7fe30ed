package kubeletrules

import (
	"errors"
	"strings"

	"github.com/nodeward/nodeward/agent/resource/format"
)

// pasted undoes what comes along with flags copied from a script or a web page.
var pasted = strings.NewReplacer(`\\`, `\\`, "\\\n", "", "\u00a0", " ")

// Split breaks text into words as systemd does a unit's $VARIABLE, which is
// how nodeadm's and bootstrap.sh's flags reach kubelet: at white space, minding
// quotes and backslashes.
func Split(text string) ([]string, error) {
	words, closed := format.SplitArgs(pasted.Replace(text))
	if !closed {
		return nil, errors.New("has a quote that is not closed")
	}
	return words, nil
}

// Quote returns text that Split reads as the one word.
func Quote(word string) string { return format.Args([]string{word}) }
