package source

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/interlock/interlock/pdp/internal/value"
	"github.com/interlock/interlock/pdp/internal/yamlfault"
)

// readData merges the data files, each under the names of its folders, as OPA
// does for a bundle.
func (s *Files) readData() (value.Value, error) {
	merged := value.New(value.KindObject)
	for _, f := range s.data {
		document, err := parseData(f.Name, f.Text)
		if err != nil {
			return value.Value{}, err
		}
		folders := strings.Split(filepath.ToSlash(f.Relative), "/")
		for _, folder := range slices.Backward(folders[:len(folders)-1]) {
			document = value.Object(folder, document)
		}
		if document.Kind() != value.KindObject {
			return value.Value{}, fmt.Errorf("%s: the data must be an object", f.Name)
		}
		var ok bool
		if merged, ok = value.Merge(merged, document); !ok {
			return value.Value{}, fmt.Errorf("%s: it sets a key that another data file sets too", f.Name)
		}
	}
	return value.AsData(merged), nil
}

// parseData leaves to OPA's reader, which is much slower, YAML and the JSON that ours refuses.
func parseData(name, text string) (value.Value, error) {
	if document, err := value.ParseData(text); err == nil && document.Kind() != value.KindNull {
		return document, nil
	}
	var document any
	if err := util.Unmarshal([]byte(text), &document); err != nil {
		return value.Value{}, yamlfault.Explain(name, text, err)
	}
	if document == nil { // as while it is being written
		return value.Value{}, fmt.Errorf("%s: the file is empty: write [] or {} for no data", name)
	}
	if _, isText := document.(string); isText && !strings.HasPrefix(strings.TrimSpace(text), `"`) { // as YAML reads whatever it cannot
		return value.Value{}, fmt.Errorf(`%s: the whole file reads as one string: remove any // comment, and write a list as ["a", "b"]`, name)
	}
	parsed, err := ast.InterfaceToValue(document)
	if err != nil {
		return value.Value{}, fmt.Errorf("%s: %w", name, err)
	}
	return value.FromTerm(ast.NewTerm(parsed)), nil
}
