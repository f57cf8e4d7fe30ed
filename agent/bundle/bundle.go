// Package bundle writes an archive of what a support case needs to know about a
// node, with no secret in it and of a bounded size.
package bundle

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	entryTimeout = time.Minute
	// entryOverhead is the most that tar adds to a file: its headers and padding.
	entryOverhead = 2048
	cutNote       = "[earlier lines are left out, for size]\n"
)

// An Entry is one file of the archive.
type Entry struct {
	Name  string
	Write func(context.Context, io.Writer) error
}

// Write writes the entries as a gzipped tar that unpacks, under folder, to at
// most limit bytes. Each entry may take an equal share of what those before it
// left, so the long ones belong last. One that is too long keeps its end; one
// that fails holds its error.
func Write(ctx context.Context, w io.Writer, folder string, entries []Entry, secrets []string, limit int) error {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	limit -= entryOverhead * (len(entries) + 1)
	if limit < len(entries)*len(cutNote) {
		return errors.New("the size limit leaves no room for the bundle's files")
	}
	for i, entry := range entries {
		share := limit / (len(entries) - i)
		text := lastLines(redact(lastLines(collect(ctx, entry, share), share), secrets), share)
		if err := ctx.Err(); err != nil {
			return err
		}
		limit -= len(text)
		header := &tar.Header{Name: folder + "/" + entry.Name, Mode: 0o600, Size: int64(len(text)), ModTime: time.Now()}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.WriteString(archive, text); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// collect returns the entry's text, or more than the last keep bytes of it.
func collect(ctx context.Context, entry Entry, keep int) string {
	ctx, cancel := context.WithTimeout(ctx, entryTimeout)
	defer cancel()
	out := &tail{keep: keep + 1}
	if err := entry.Write(ctx, out); err != nil {
		fmt.Fprintf(out, "\n[%v]\n", err)
	}
	return string(out.data)
}

// tail is a writer that forgets all but its last bytes.
type tail struct {
	keep int
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if len(t.data) > 2*t.keep {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-t.keep:])]
	}
	return len(p), nil
}

// lastLines cuts only between lines: half of a secret would not be recognised.
func lastLines(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	_, rest, _ := strings.Cut(text[len(text)-limit+len(cutNote):], "\n")
	return cutNote + rest
}
