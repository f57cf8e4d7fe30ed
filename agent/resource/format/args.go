package format

import "strings"

// Args joins args into a value that $VARIABLE in ExecStart= splits into exactly
// these arguments.
func Args(args []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg
		if arg == "" || strings.ContainsAny(arg, " \t\r\n\\'\"") {
			words[i] = "'" + escape.Replace(arg) + "'"
		}
	}
	return strings.Join(words, " ")
}

// ArgsFile writes an EnvironmentFile with one variable that holds args. Where
// it can, it leaves the value bare, as nodeadm does: scripts append to the line.
func ArgsFile(variable string, args []string) []byte {
	value := Args(args)
	if strings.ContainsAny(value, "\\'\"\r\n") {
		return Environment(map[string]string{variable: value})
	}
	return []byte(variable + "=" + value + "\n")
}

// SplitArgs splits a value as $VARIABLE in ExecStart= does. Like systemd it
// goes on where a quote is not closed, but says so.
func SplitArgs(value string) (args []string, closed bool) {
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\' && i+1 < len(value):
			i++
			word, inWord = append(word, value[i]), true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, inWord = c, true
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			if inWord {
				args, word, inWord = append(args, string(word)), nil, false
			}
		default:
			word, inWord = append(word, c), true
		}
	}
	if inWord {
		args = append(args, string(word))
	}
	return args, quote == 0
}
