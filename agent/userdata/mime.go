package userdata

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/quotedprintable"
	"strings"
)

// The standard library's MIME readers refuse much that cloud-init takes and
// that people write, and give no line numbers.

// message adds the parts of text, which starts with headers on the given line.
func (d *decoder) message(text []byte, line, depth int) error {
	text = dedent(text)
	h, body := readHeader(text)
	line += bytes.Count(text[:len(text)-len(body)], []byte("\n"))
	switch {
	case h.boundary != "":
		return d.multipart(body, h.boundary, line, depth+1)
	case strings.HasPrefix(h.mediaType, "multipart/"):
		return errors.New(`is multipart MIME with no boundary: add boundary="..." to its Content-Type`)
	}
	// Text that only claims an encoding is taken as it is.
	switch h.encoding {
	case "base64":
		if decoded, err := DecodeBase64(body); err == nil {
			body, line = decoded, 1
		}
	case "quoted-printable":
		if decoded, err := io.ReadAll(quotedprintable.NewReader(bytes.NewReader(body))); err == nil {
			body = decoded
		}
	}
	return d.entity(Part{Line: line, Type: h.mediaType, Body: body}, true, depth)
}

// multipart splits body at its boundaries. The closing one may be missing, or
// come early, as it does where two files were joined.
func (d *decoder) multipart(body []byte, boundary string, line, depth int) error {
	if depth > MaxDepth {
		return ErrTooDeep
	}
	start, startLine, offset := 0, line, 0
	found, open := false, false
	flush := func() error {
		text := body[start:offset]
		if len(bytes.TrimSpace(text)) == 0 || !open && !isMIME(text) && !isDocument(text) {
			return nil
		}
		if open && offset < len(body) {
			text = bytes.TrimSuffix(text, []byte("\n")) // The line break before a boundary belongs to it.
		}
		if h, _ := readHeader(text); !open && h.boundary == boundary {
			return nil // The second file's own headers.
		}
		return d.message(text, startLine, depth)
	}
	for text := range bytes.Lines(body) {
		line++
		rest, ok := bytes.CutPrefix(bytes.TrimSpace(text), []byte("--"))
		if ok && len(rest) >= len(boundary) && string(rest[:len(boundary)]) == boundary {
			if tail := string(rest[len(boundary):]); tail == "" || tail == "--" {
				if err := flush(); err != nil {
					return err
				}
				start, startLine, open, found = offset+len(text), line, tail == "", true
			}
		}
		offset += len(text)
	}
	if !found && len(bytes.TrimSpace(body)) > 0 {
		return fmt.Errorf("is multipart MIME in which no line is the declared boundary: start each part with --%s", boundary)
	}
	return flush()
}
