package policy

import (
	"errors"
	"fmt"
	"strings"

	"github.com/interlock/interlock/bundles"
	"github.com/interlock/interlock/pdp/internal/value"
)

// secretsEntry stands for [bundles.Secrets] in a list of folders.
const secretsEntry = "$secrets"

// secretFiles is the part of a list that comes from its secretsEntry. Only this part
// has exceptions, so none can open what another entry, or Interlock itself, has closed.
type secretFiles struct {
	globs folderList
	// templates matches a name that is no secret, with the slashes around it.
	templates string
	// except is the list's entries that start with !.
	except folderList
}

// plainName takes the place of a template's name in a key. The rest of the key may still be secret.
const plainName = "/_/"

func (m *folderMaker) secretFiles() (*secretFiles, error) {
	s := new(secretFiles)
	var templates []string
	for line := range strings.Lines(bundles.Secrets) {
		var err error
		switch glob, isTemplate := strings.CutPrefix(strings.TrimSpace(line), "!"); {
		case glob == "" || glob[0] == '#':
		case isTemplate:
			glob, err = globPattern(glob)
			templates = append(templates, glob)
		default:
			err = m.add(&s.globs, "**/"+glob)
		}
		if err != nil {
			return nil, fmt.Errorf("the built-in entry %q: %w", line, err)
		}
	}
	s.templates = "/(?:" + strings.Join(templates, "|") + ")/"
	return s, nil
}

var errLoneException = errors.New("an entry with ! only takes files out of " + secretsEntry + ", which is not in this list; write ./ before a name that is meant as it stands")

type secretsFields struct{ templates, except, others value.Value }

var secretsRecord = value.NewRecord[secretsFields]()

// value takes the expression for the list's other globs.
func (s *secretFiles) value(others value.Value) value.Value {
	if s == nil {
		return value.Value{}
	}
	return secretsRecord.Object(&secretsFields{templates: value.String(s.templates), except: s.except.value(), others: others})
}
