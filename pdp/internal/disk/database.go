package disk

import (
	"os"
	"path/filepath"
	"strings"
)

// IsOpenDatabase reports whether a path leads to a part of a SQLite database that is in use, such as
// the state. It must not be opened: closing a file drops all of this process's locks on it, and the
// next process to close the database would then remove its write-ahead log.
func IsOpenDatabase(path string) bool {
	const log, index = "-wal", "-shm"
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	database := strings.TrimSuffix(strings.TrimSuffix(target, log), index)
	_, err = os.Stat(database + log)
	return err == nil
}
