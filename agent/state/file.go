package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"

	"github.com/nodeward/nodeward/agent/atomicfile"
)

// Each stored file is a JSON object whose first member is a checksum of the rest,
// and has a spare copy beside it. Some of what they hold cannot be had again: what
// a boot script gave, which links are the instance's own, people's edits.
const (
	spare   = ".spare"
	damaged = ".damaged"
)

// seal is what stands before the members. It differs from one Version to the next.
func seal(members []byte) []byte {
	return fmt.Appendf(nil, `{"checksum":"%08x",`, crc32.Update(Version, crc32.IEEETable, members))
}

func encode[T State | Boot | Target](value T) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return append(seal(data[1:]), data[1:]...), nil
}

func readSealed(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if _, members, _ := bytes.Cut(data, []byte(",")); err == nil && !bytes.HasPrefix(data, seal(members)) {
		return nil, fmt.Errorf("%s is damaged, or not in format %d", path, Version)
	}
	return data, err
}

// read returns a file's content, or else its spare's. If neither exists, the
// error is fs.ErrNotExist.
func read(path string) ([]byte, error) {
	data, err := readSealed(path)
	if err == nil {
		return data, nil
	}
	data, spareErr := readSealed(path + spare)
	if spareErr == nil || errors.Is(err, fs.ErrNotExist) {
		err = spareErr
	}
	return data, err
}

// load leaves value as it is where there is no file.
func load[T State | Boot](path string, value *T) error {
	data, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// write makes path hold data, if it is not known to already. It sets a damaged file aside.
func (s *Store) write(path string, data []byte) error {
	if _, known := s.written[path]; !known {
		found, err := readSealed(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			if err := errors.Join(os.RemoveAll(path+damaged), os.Rename(path, path+damaged)); err != nil {
				return err
			}
			s.Log.Warn("replacing a stored file", "error", err, "saved", path+damaged)
		}
		s.written[path] = found
	}
	if bytes.Equal(data, s.written[path]) {
		return nil
	}
	delete(s.written, path) // A write that fails may have got as far as the rename.
	if err := atomicfile.Write(path, data, 0o600); err != nil {
		return err
	}
	s.written[path] = data
	return nil
}

// Distrust has the next Save look at what is on disk, and so mend what has been
// damaged or removed.
func (s *Store) Distrust() { clear(s.written) }
