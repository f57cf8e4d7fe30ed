// Package payload writes what a node is to get as user data, and reads it back.
// It does no I/O, and equal input gives equal bytes.
package payload

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
)

// Payload is what a node is to get.
type Payload struct {
	Config config.Config
	// Scripts holds the scripts, and whatever else is for cloud-init.
	Scripts []Part
}

// Part is a MIME part, or a file that stands for one in another format.
type Part struct {
	Type string `json:"type"`
	Path string `json:"path,omitempty"`
	Body string `json:"body,omitempty"`
	// Private marks a file that not everyone may read, or a part that may hide one.
	Private bool `json:"-"`
}

const (
	scriptType      = "text/x-shellscript"
	cloudConfigType = "text/cloud-config"
	plainType       = "text/plain" // cloud-init tells such a part by its first line.
)

// NewPart returns a part for cloud-init. With no telling type, it finds one.
func NewPart(mediaType, body string) Part {
	switch start := strings.TrimSpace(body); {
	case mediaType != "" && mediaType != plainType:
	case strings.HasPrefix(start, "#!"):
		mediaType, body = scriptType, strings.TrimLeft(body, " \t\n")
	case strings.HasPrefix(start, "#cloud-config\n"):
		mediaType = cloudConfigType
	default:
		mediaType = plainType
	}
	return Part{Type: mediaType, Body: body}
}

// scriptFolder holds the scripts of the formats that write them as files.
const scriptFolder = "/etc/nodeward/launch/"

// scriptFiles gives each script a path. The formats that use it can carry nothing else.
func scriptFiles(scripts []Part, format string) ([]Part, error) {
	files := slices.Clone(scripts)
	for i, script := range files {
		if script.Type != scriptType {
			return nil, fmt.Errorf("the format %s cannot carry a part of type %s; use --format mime", format, script.Type)
		}
		files[i].Path = fmt.Sprintf("%sscript-%d", scriptFolder, i+1)
	}
	return files, nil
}

func compress(data []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestCompression) // The level is valid,
	_, _ = w.Write(data)                                    // and a Buffer takes all.
	_ = w.Close()
	return out.Bytes()
}
