package wrap

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const maxFile = 256 << 20 // Claude Code keeps much beside its servers

func read(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFile>>20)
	}
	return os.ReadFile(path)
}

func backupName(path string, n int) string {
	if n == 1 {
		return path + ".interlock.bak"
	}
	return fmt.Sprintf("%s.interlock.%d.bak", path, n)
}

// backups returns the content of a file's backups, the oldest first.
func backups(path string) (all [][]byte) {
	for {
		text, err := read(backupName(path, len(all)+1))
		if err != nil {
			return all
		}
		all = append(all, text)
	}
}

// backUp overwrites nothing, and lets no other user read the secrets in the text.
func backUp(path string, text []byte) (string, error) {
	for n := 1; ; n++ {
		name := backupName(path, n)
		f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return name, fill(f, text)
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		if held, err := read(name); err == nil && bytes.Equal(held, text) {
			return name, nil
		}
	}
}

func fill(f *os.File, text []byte) error {
	_, err := f.Write(text)
	return errors.Join(err, f.Sync(), f.Close())
}

// replace swaps the file that a path leads to in one step, and returns its backup.
func replace(path string, before, after []byte) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(target)
	if err != nil {
		return "", err
	}
	backup, err := backUp(path, before)
	if err != nil {
		return "", err
	}
	f, err := os.CreateTemp(filepath.Dir(target), ".interlock-*")
	if err != nil {
		return "", err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(f.Chmod(info.Mode().Perm()), fill(f, after)); err != nil {
		return "", err
	}
	if now, err := read(target); err != nil || !bytes.Equal(now, before) {
		return "", errors.Join(fmt.Errorf("%s changed meanwhile: quit the client, and try again", path), err)
	}
	return backup, os.Rename(f.Name(), target)
}
