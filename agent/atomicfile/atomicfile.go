// Package atomicfile replaces files so that a reader, a kill or a power cut
// finds the old content or the new, and never a mixture.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write makes path a regular file with this content and exactly this mode,
// durably. It makes missing folders, and replaces a link without following it.
//
// The temporary file has a fixed, hidden name, so that a killed write leaves
// nothing to pile up. Hence only one Write to a path may run at a time.
func Write(path string, content []byte, mode fs.FileMode) error {
	dir, temp := filepath.Dir(path), temporary(path)
	err := os.MkdirAll(dir, 0o755) // The file's own mode guards it.
	if err == nil {
		err = create(temp, content, mode)
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // It may never have been made.
		return fmt.Errorf("writing %s: %w", path, err)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Abandon removes what a killed Write may have left, for a path that no other will follow.
func Abandon(path string) { _ = os.Remove(temporary(path)) }

func temporary(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".nodeward")
}

func create(path string, content []byte, mode fs.FileMode) error {
	_ = os.Remove(path) // If it stays, O_EXCL says so.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Chown(os.Geteuid(), os.Getegid()), file.Chmod(mode), file.Sync(), file.Close())
}
