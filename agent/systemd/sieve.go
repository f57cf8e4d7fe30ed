package systemd

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net/url"
	"strings"
)

// A sieve is a D-Bus connection without the signals that need no decoding. systemd
// sends a private connection every property of every unit that changes, each pod's
// mounts and scopes among them. Decoding those was most of the agent's work in a
// boot, and all that it needs is the unit's name, which is in the header.
type sieve struct {
	io.WriteCloser
	in      *bufio.Reader
	changed func(unit string)
	// passing is how much is left of the message that is being read.
	passing int
}

func newSieve(conn io.ReadWriteCloser, changed func(unit string)) *sieve {
	return &sieve{WriteCloser: conn, in: bufio.NewReaderSize(conn, 16<<10), changed: changed}
}

func (s *sieve) Read(p []byte) (n int, err error) {
	for s.passing == 0 {
		if s.passing, err = s.next(); err != nil {
			return 0, err
		}
	}
	n, err = s.in.Read(p[:min(len(p), s.passing)])
	s.passing -= n
	return n, err
}

// next returns the length of what comes next, or drops it and returns zero.
func (s *sieve) next() (int, error) {
	const (
		fixed  = 16 // Byte order, type, flags, version; the body's length, a serial, the fields' length.
		signal = 4
	)
	first, err := s.in.Peek(1)
	if err != nil {
		return 0, err
	}
	if first[0] != 'l' { // A line of the greeting. No machine that EC2 has is big-endian.
		line, _ := s.in.Peek(s.in.Buffered())
		return len(bytes.SplitAfterN(line, []byte("\n"), 2)[0]), nil
	}
	header, err := s.in.Peek(fixed)
	if err != nil {
		return 0, err
	}
	fields := fixed + int(binary.LittleEndian.Uint32(header[12:]))
	length := (fields+7)&^7 + int(binary.LittleEndian.Uint32(header[4:]))
	if header[1] != signal {
		return length, nil
	}
	if header, err = s.in.Peek(fields); err != nil || bytes.Contains(header, []byte("\x00JobRemoved\x00")) {
		return length, err
	}
	if _, path, ok := bytes.Cut(header, []byte("/org/freedesktop/systemd1/unit/")); ok {
		escaped, _, _ := bytes.Cut(path, []byte{0})
		unit, _ := url.PathUnescape(strings.ReplaceAll(string(escaped), "_", "%"))
		s.changed(unit)
	}
	_, err = s.in.Discard(length)
	return 0, err
}
