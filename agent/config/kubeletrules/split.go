package kubeletrules

import (
	"errors"
	"strings"
	"unicode"
)

// Split breaks text into words as systemd does a unit's $VARIABLE, which is
// how nodeadm's and bootstrap.sh's flags reach kubelet: at white space, minding
// quotes and backslashes.
func Split(text string) ([]string, error) {
	var (
		words           []string
		word            strings.Builder
		quote           rune
		inWord, escaped bool
	)
	for _, r := range text {
		switch {
		case escaped:
			if escaped = false; r == '\n' {
				continue
			}
			word.WriteRune(r)
		case r == '\\':
			escaped = true
			continue
		case r == quote && quote != 0:
			quote = 0
		case quote != 0:
			word.WriteRune(r)
		case r == '"' || r == '\'':
			quote = r
		case unicode.IsSpace(r):
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
			continue
		default:
			word.WriteRune(r)
		}
		inWord = true
	}
	if quote != 0 {
		return nil, errors.New("has a quote that is not closed")
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}

// Quote returns text that Split reads as the one word.
func Quote(word string) string {
	if word != "" && !strings.ContainsAny(word, `"'\`) && !strings.ContainsFunc(word, unicode.IsSpace) {
		return word
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"`
}
