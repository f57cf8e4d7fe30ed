package userdata

import (
	"bytes"
	"strings"
)

type header struct {
	mediaType, boundary, encoding string
}

// isMIME reports whether text starts with headers, one of them MIME's.
func isMIME(text []byte) bool {
	for line := range bytes.Lines(bytes.TrimSpace(text)) {
		name, _, ok := headerLine(line)
		if !ok {
			return false
		}
		if name == "mime-version" || name == "content-type" {
			return true
		}
	}
	return false
}

// headerLine knows headers by name, since a body that follows them with no
// blank line between may well start with "apiVersion: ...".
func headerLine(line []byte) (name, value string, ok bool) {
	before, after, ok := bytes.Cut(line, []byte(":"))
	if !ok || len(before) > 80 {
		return "", "", false
	}
	name = strings.ToLower(string(bytes.TrimSpace(before)))
	switch name {
	case "mime-version", "from", "to", "subject", "date", "message-id", "number-attachments", "merge-type", "launch-index":
	default:
		ok = !strings.Contains(name, " ") && (strings.HasPrefix(name, "content-") || strings.HasPrefix(name, "x-"))
	}
	return name, string(bytes.TrimSpace(after)), ok
}

// readHeader returns the headers at the start of text, and what follows them.
func readHeader(text []byte) (h header, body []byte) {
	var contentType []string
	body, last := text, ""
	for line := range bytes.Lines(text) {
		name, value, ok := headerLine(line)
		trimmed := bytes.TrimSpace(line)
		switch {
		case ok:
			last = name
		case len(trimmed) == 0:
			// A stray blank line does not end the headers before the type is known.
			if contentType != nil {
				return h.parse(contentType), body[len(line):]
			}
		case last != "" && isParameter(trimmed):
			name, value = last, string(trimmed)
		default:
			return h.parse(contentType), body
		}
		switch name {
		case "content-type":
			contentType = append(contentType, value)
		case "content-transfer-encoding":
			h.encoding = strings.ToLower(value)
		}
		body = body[len(line):]
	}
	return h.parse(contentType), body
}

// isParameter reports whether a line continues a folded header.
func isParameter(line []byte) bool {
	name, _, ok := bytes.Cut(line, []byte("="))
	switch strings.ToLower(string(name[:min(len(name), 10)])) {
	case "boundary", "charset", "filename", "name":
		return ok
	}
	return false
}

// parse reads Content-Type values. The first type counts: eksctl follows it
// with a second header that holds only a charset.
func (h header) parse(values []string) header {
	for field := range strings.SplitSeq(strings.Join(values, ";"), ";") {
		name, value, isParameter := strings.Cut(field, "=")
		name = strings.ToLower(strings.Trim(name, " \t\"'"))
		if !isParameter && h.mediaType == "" {
			h.mediaType = name
		} else if strings.HasSuffix(name, "boundary") {
			h.boundary = strings.Trim(value, " \t\"")
		}
	}
	return h
}
