package state

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// ErrNoHome means that the default folder cannot be known.
var ErrNoHome = errors.New("there is no home folder for the state: set INTERLOCK_STATE")

// Folder returns the absolute path of the state, which is the default for "".
func Folder(folder string) (string, error) {
	home, _ := os.UserHomeDir() // without one, only a folder that needs it is an error
	folder = cmp.Or(folder, os.Getenv("INTERLOCK_STATE"))
	if base := os.Getenv("XDG_STATE_HOME"); folder == "" && filepath.IsAbs(base) {
		folder = filepath.Join(base, "interlock")
	}
	// No shell reads a client's configuration, so ~ is expanded here.
	switch below, inHome := strings.CutPrefix(cmp.Or(folder, "~/.local/state/interlock"), "~/"); {
	case strings.Contains(folder, "://"):
		return "", errors.New("the state must be a folder: this version has no store on a database server")
	case inHome && home == "":
		return "", ErrNoHome
	case inHome:
		return filepath.Join(home, below), nil
	default:
		return filepath.Abs(folder)
	}
}
