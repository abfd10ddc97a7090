package state

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/interlock/interlock/pdp/internal/database"
)

// ErrNoHome means that the default folder cannot be known.
var ErrNoHome = errors.New("there is no home folder for the state: set INTERLOCK_STATE")

// connectionString is libpq's other form, which must not become the name of a folder.
var connectionString = regexp.MustCompile(`(^|\s)(host|dbname|password|service)\s*=`)

// Locate returns the location of the state, which is the default for "". It is an absolute
// path or a PostgreSQL URL, and must reach no message.
func Locate(location string) (string, error) {
	switch location = cmp.Or(location, os.Getenv("INTERLOCK_STATE")); {
	case database.IsURL(location):
		return location, nil
	case strings.Contains(location, "://") || connectionString.MatchString(location):
		return "", errors.New("the state must be a folder, or a URL that starts with postgres://")
	default:
		return absolute(location)
	}
}

func absolute(folder string) (string, error) {
	home, _ := os.UserHomeDir() // without one, only a folder that needs it is an error
	if base := os.Getenv("XDG_STATE_HOME"); folder == "" && filepath.IsAbs(base) {
		folder = filepath.Join(base, "interlock")
	}
	// No shell reads a client's configuration, so ~ is expanded here.
	switch below, inHome := strings.CutPrefix(cmp.Or(folder, "~/.local/state/interlock"), "~/"); {
	case inHome && home == "":
		return "", ErrNoHome
	case inHome:
		return filepath.Join(home, below), nil
	default:
		return filepath.Abs(folder)
	}
}

// Folder returns where the files that go with a location are kept on this machine, or "".
func Folder(location string) string {
	if database.IsURL(location) {
		location, _ = absolute("") // without a home, there is none
	}
	return location
}

// Private returns the paths through which a tool could reach a location.
func Private(location string) []string {
	if database.IsURL(location) {
		return append(database.Secrets(location), Folder(location))
	}
	return []string{location}
}
