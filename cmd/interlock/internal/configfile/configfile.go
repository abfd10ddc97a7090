// Package configfile reads and replaces other programs' configuration files.
package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const maxSize = 256 << 20 // Claude Code keeps much beside its servers

// Read returns a file's content, which is not nil.
func Read(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > maxSize:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxSize>>20)
	}
	return os.ReadFile(path)
}

// ReadOptional returns nil if there is nothing at the path.
func ReadOptional(path string) ([]byte, error) {
	text, err := Read(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	if target, err := os.Readlink(path); err == nil {
		return nil, fmt.Errorf("%s is a link to %s, which does not exist", path, target)
	}
	return nil, nil
}

// Replace swaps the file that a path leads to in one step, if it still holds before. Nil
// stands for no file, on either side. The file's mode stays, and a new one is its owner's alone.
func Replace(path string, before, after []byte) error {
	target, mode := path, fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	if after == nil {
		if err := expect(path, before); err != nil {
			return err
		}
		return os.Remove(path)
	}
	f, err := os.CreateTemp(filepath.Dir(target), ".interlock-*")
	if err != nil {
		return fmt.Errorf("%s cannot be replaced: %w", path, err)
	}
	defer os.Remove(f.Name())
	_, err = f.Write(after)
	if err := errors.Join(err, f.Chmod(mode), f.Sync(), f.Close(), expect(path, before)); err != nil {
		return err
	}
	return os.Rename(f.Name(), target)
}

// A Change is the arguments of [Replace].
type Change struct {
	Path          string
	Before, After []byte
}

// ReplaceAll makes all changes or none.
func ReplaceAll(changes []Change) error {
	for i, c := range changes {
		if err := Replace(c.Path, c.Before, c.After); err != nil {
			for _, done := range changes[:i] {
				err = errors.Join(err, Replace(done.Path, done.After, done.Before))
			}
			return err
		}
	}
	return nil
}

func expect(path string, want []byte) error {
	now, err := ReadOptional(path)
	if err == nil && !Same(now, want) {
		return fmt.Errorf("%s changed meanwhile: quit the client, and try again", path)
	}
	return err
}

// Same tells an empty file from none.
func Same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
