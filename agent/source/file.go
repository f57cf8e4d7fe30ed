package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/nodeward/nodeward/agent/config"
)

// The limits on what is read, in bytes.
const (
	maxLayer  = 1 << 20
	maxFolder = 16 << 20
)

// IsDropIn reports whether a file of this name in a config folder is read.
// Editors and package managers leave hidden files, or add to the extension.
func IsDropIn(name string) bool {
	name = strings.ToLower(filepath.Base(name))
	return !strings.ContainsAny(name[:1], ".#~") && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
}

// readPath takes a pipe too, which is what a shell's <(...) gives.
func readPath(path string) ([]config.Layer, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading config: %w", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return readFolder(path)
	}
	data, err := readAll(file, path)
	if err != nil {
		return nil, err
	}
	return []config.Layer{{Name: path, Data: data}}, nil
}

func readFolder(folder string) (layers []config.Layer, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("reading config: %w", err)
	}
	size := 0
	for _, entry := range entries {
		if !IsDropIn(entry.Name()) {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		data, err := readDropIn(path)
		if err != nil {
			return nil, err
		}
		size += len(data)
		if size > maxFolder {
			return nil, fmt.Errorf("the files in %s are over the limit of %d bytes in all", folder, maxFolder)
		}
		if data != nil {
			layers = append(layers, config.Layer{Name: path, Data: data})
		}
	}
	return layers, nil
}

// readDropIn returns nil for what is not a regular file, or has just gone.
func readDropIn(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		// Not ErrNotExist: callers take that for the folder's absence.
		if target, err := os.Readlink(path); err == nil {
			return nil, fmt.Errorf("%s links to %s, which does not exist", path, target)
		}
		return nil, nil
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading config: %w", err)
	}
	defer file.Close()
	return readAll(file, path)
}

func readAll(r io.Reader, name string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxLayer+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(data) > maxLayer {
		return nil, fmt.Errorf("%s is over the limit of %d bytes", name, maxLayer)
	}
	return data, nil
}
