package userdata

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// unwrap peels gzip and base64 in any order, and says how many layers it took.
func (d *decoder) unwrap(data []byte, depth int) (text []byte, layers int, err error) {
	for ; depth+layers <= MaxDepth; layers++ {
		if isGzip(data) {
			if data, err = d.gunzip(data); err != nil {
				return nil, 0, err
			}
			continue
		}
		if data, err = toText(data); err != nil {
			return nil, 0, err
		}
		// A lone word, such as the script "date", is valid base64 too.
		inner, err := DecodeBase64(data)
		if err != nil || len(inner) == 0 || !isGzip(inner) && !isText(inner) && !isMIME(inner) && !forCloudInit(inner) {
			return data, layers, nil
		}
		data = inner
	}
	return nil, 0, ErrTooDeep
}

var errDamaged = errors.New("is damaged gzip")

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte{0x1f, 0x8b}) }

func (d *decoder) gunzip(data []byte) ([]byte, error) {
	var out []byte
	// Streams may be joined, and the last is often followed by a line break.
	for in := bytes.NewReader(data); isGzip(data[len(data)-in.Len():]); {
		stream, err := gzip.NewReader(in)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errDamaged, err)
		}
		stream.Multistream(false)
		chunk, err := io.ReadAll(io.LimitReader(stream, int64(d.budget)+1))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errDamaged, err)
		}
		d.budget -= len(chunk)
		if d.budget < 0 {
			return nil, ErrTooLarge
		}
		out = append(out, chunk...)
	}
	return out, nil
}

// toText gives UTF-8 with LF line ends and no byte order mark.
func toText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(xunicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("is not text: %w", err)
	}
	if !bytes.Contains(text, []byte("\n")) {
		return bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), nil
	}
	// A file that was converted for Windows twice has two returns.
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r\n"), []byte("\n")), nil
}

func isText(data []byte) bool {
	text, err := toText(data)
	return err == nil && utf8.Valid(text) &&
		!bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' && !unicode.IsSpace(r) })
}

// DecodeBase64 reads base64 however it is wrapped, indented or padded.
func DecodeBase64(text []byte) ([]byte, error) {
	if i := bytes.IndexAny(text, ":#-"); i >= 0 {
		return nil, base64.CorruptInputError(i) // Spares most text the copy below.
	}
	packed := bytes.TrimRight(bytes.Join(bytes.Fields(text), nil), "=")
	return base64.RawStdEncoding.AppendDecode(nil, packed)
}
