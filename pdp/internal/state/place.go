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

// Locate returns the place of the state, which is the default for "". It is an absolute
// path or a PostgreSQL URL, and must reach no message.
func Locate(place string) (string, error) {
	switch place = cmp.Or(place, os.Getenv("INTERLOCK_STATE")); {
	case database.IsURL(place):
		return place, nil
	case strings.Contains(place, "://") || connectionString.MatchString(place):
		return "", errors.New("the state must be a folder, or a URL that starts with postgres://")
	default:
		return absolute(place)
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

// Folder returns where the files that go with a place are kept on this machine, or "".
func Folder(place string) string {
	if database.IsURL(place) {
		place, _ = absolute("") // without a home, there is none
	}
	return place
}

// Private returns the paths through which a tool could reach a place.
func Private(place string) []string {
	if database.IsURL(place) {
		return append(database.Secrets(place), Folder(place))
	}
	return []string{place}
}
