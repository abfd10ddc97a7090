package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

func below(folder string, limit int) (paths []string, complete bool) {
	complete = true
	for todo := []string{""}; len(todo) > 0; todo = todo[1:] {
		entries, err := readEntries(filepath.Join(folder, todo[0]), limit-len(paths)+1)
		complete = complete && err == nil
		for _, entry := range entries {
			if len(paths) == limit {
				return paths, false
			}
			path := filepath.Join(todo[0], entry.Name())
			paths = append(paths, path)
			if entry.IsDir() {
				todo = append(todo, path)
			}
		}
	}
	return paths, complete
}

func readEntries(folder string, most int) ([]os.DirEntry, error) {
	f, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(most)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}
