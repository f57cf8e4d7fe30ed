// Package userdata turns user data, as it arrives from IMDS or a file, into
// parts: it peels base64, gzip and text encodings, and reads MIME as people
// write it. It does no I/O and knows nothing of what the documents say.
package userdata

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// The media types of the parts that hold our documents.
const (
	NodeConfigType  = "application/node.eks.aws"
	AgentConfigType = "application/nodeward"
)

// The limits on one source.
const (
	// MaxSize bounds the source, and all that gzip expands in it.
	MaxSize = 1 << 20
	// MaxDepth bounds the layers of base64, gzip and MIME around any part.
	MaxDepth = 8
	// MaxParts bounds the number of MIME parts.
	MaxParts = 1000
)

// The errors for input past a limit.
var (
	ErrTooLarge     = fmt.Errorf("is larger than the limit of %d MiB, once decoded", MaxSize>>20)
	ErrTooDeep      = fmt.Errorf("is wrapped in more than the limit of %d layers of base64, gzip and MIME", MaxDepth)
	ErrTooManyParts = fmt.Errorf("has more than the limit of %d MIME parts", MaxParts)
)

// Part is one MIME part, or all of a source that is not MIME.
type Part struct {
	// Number counts parts from 1, through nested multiparts. It is 0 outside MIME.
	Number int
	// Line is the line of the decoded source on which Body starts. It is 1 for
	// a part with an encoding of its own, whose lines are not the source's.
	Line int
	// Type is the declared media type, in lower case.
	Type string
	// Body is decoded, with LF line ends.
	Body []byte
	// Documents is set when Body is to be read as YAML documents.
	Documents bool
	// Mislabelled is set when Body is one of our documents and Type says otherwise.
	Mislabelled bool
	// CloudInit is set when cloud-init may act on the part: it is anything
	// that is neither blank nor ours.
	CloudInit bool
}

// Decode returns the parts of data, none if it is blank. An error reads as a
// sentence about the source, with its subject left out.
func Decode(data []byte) ([]Part, error) {
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	d := decoder{budget: MaxSize}
	if err := d.entity(Part{Line: 1, Body: data}, false, 0); err != nil {
		return nil, err
	}
	return d.parts, nil
}

type decoder struct {
	parts []Part
	// budget is how many more bytes gzip may yield.
	budget int
}

// entity adds p, or the parts inside it. inMIME says that p had headers.
func (d *decoder) entity(p Part, inMIME bool, depth int) error {
	body, layers, err := d.unwrap(p.Body, depth)
	if errors.Is(err, errDamaged) && inMIME && !isOurs(p.Type) {
		body, err = p.Body, nil // That is for the part's own reader to find.
	}
	if err != nil {
		return d.inPart(inMIME, err)
	}
	depth += layers
	if layers > 0 {
		p.Line = 1
	}
	p.Body = body
	blank := len(bytes.TrimSpace(body)) == 0
	switch {
	case blank && !inMIME:
		return nil
	case mayNest(p.Type) && isMIME(body):
		if inMIME {
			depth++
		}
		return d.message(body, p.Line, depth)
	case !inMIME:
		if name := otherFormat(body); name != "" {
			return fmt.Errorf("is %s, which nodeward does not read", name)
		}
		// To YAML, "#cloud-config" and "#!" are comments, so a document can follow one.
		p.CloudInit = forCloudInit(body)
		p.Documents = !p.CloudInit || isDocument(body)
	case isOurs(p.Type):
		p.Documents = true
	default:
		p.CloudInit = !blank
		p.Mislabelled = isDocument(body)
	}
	if p.Documents && isIndented(body) {
		p.Body = dedent(body)
	}
	if inMIME {
		p.Number = len(d.parts) + 1
		if p.Number > MaxParts {
			return ErrTooManyParts
		}
	}
	d.parts = append(d.parts, p)
	return nil
}

func (d *decoder) inPart(inMIME bool, err error) error {
	if !inMIME {
		return err
	}
	return fmt.Errorf("has a MIME part, number %d, that %w", len(d.parts)+1, err)
}

func isOurs(mediaType string) bool {
	return mediaType == NodeConfigType || mediaType == AgentConfigType
}

// mayNest reports whether a part of this type can be a whole message. Tools
// that wrap a user's MIME in their own rarely label it as such.
func mayNest(mediaType string) bool {
	return mediaType != "text/x-shellscript" && !strings.HasPrefix(mediaType, "text/cloud-")
}
