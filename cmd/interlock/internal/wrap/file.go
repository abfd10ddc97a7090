package wrap

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/interlock/interlock/cmd/interlock/internal/configfile"
)

func backupName(path string, n int) string {
	if n == 1 {
		return path + ".interlock.bak"
	}
	return fmt.Sprintf("%s.interlock.%d.bak", path, n)
}

// backups returns the content of a file's backups, the oldest first.
func backups(path string) (all [][]byte) {
	for {
		text, err := configfile.Read(backupName(path, len(all)+1))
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
			_, err = f.Write(text)
			return name, errors.Join(err, f.Sync(), f.Close())
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		if held, err := configfile.Read(name); err == nil && bytes.Equal(held, text) {
			return name, nil
		}
	}
}

// replace swaps the file that a path leads to in one step, and returns its backup.
func replace(path string, before, after []byte) (string, error) {
	backup, err := backUp(path, before)
	if err != nil {
		return "", err
	}
	return backup, configfile.Replace(path, before, after)
}
