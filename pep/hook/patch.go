package hook

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/internal/adapter"
)

const maxPatchFiles = 1000

var patchActions = []string{"Add File", "Update File", "Delete File", "Move to"}

// A patchedFile is a use in the making.
type patchedFile struct {
	action, path string
	added        strings.Builder
}

// patchIn splits the patch in an argument.
func patchIn(key string) func(rawjson.Object) ([]use, error) {
	return func(input rawjson.Object) ([]use, error) { return splitPatch(adapter.Text(input, key)) }
}

// splitPatch returns a use for each file of a patch in Codex's format. Hosts differ in where they take a
// line for a header, so it takes each that any might.
func splitPatch(patch string) (uses []use, err error) {
	trim := func(text string) string {
		return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
	}
	var files []*patchedFile
	for line := range strings.Lines(patch) {
		header, isHeader := strings.CutPrefix(trim(line), "*** ")
		action, path, hasPath := strings.Cut(header, ":")
		switch {
		case isHeader && hasPath && (line[0] == '*' || slices.Contains(patchActions, action)):
			if action == "Move to" && len(files) > 0 {
				files[len(files)-1].action = "Delete File"
			}
			files = append(files, &patchedFile{action: action, path: trim(path)})
		case strings.HasPrefix(line, "+") && len(files) > 0:
			files[len(files)-1].added.WriteString(line[1:])
		}
	}
	for _, f := range files {
		switch f.action {
		case "Add File", "Move to":
			uses = append(uses, newUse("Write", "file_path", f.path, "content", f.added.String()))
		case "Update File":
			uses = append(uses, newUse("Edit", "file_path", f.path, "new_string", f.added.String()))
		case "Delete File":
			uses = append(uses, newUse("Delete", "file_path", f.path))
		default:
			return nil, fmt.Errorf("the patch has the header %.40q, which is not known", f.action)
		}
	}
	switch {
	case len(uses) == 0:
		return nil, errors.New("the patch names no file")
	case len(uses) > maxPatchFiles:
		return nil, fmt.Errorf("the patch names more than %d files", maxPatchFiles)
	}
	return uses, nil
}
