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
	merged := ast.NewObject()
	for _, f := range s.data {
		var document any
		if err := util.Unmarshal([]byte(f.Text), &document); err != nil {
			return value.Value{}, yamlfault.Explain(f.Name, f.Text, err)
		}
		if document == nil { // as while it is being written
			return value.Value{}, fmt.Errorf("%s: the file is empty: write [] or {} for no data", f.Name)
		}
		if _, isText := document.(string); isText && !strings.HasPrefix(strings.TrimSpace(f.Text), `"`) { // as YAML reads whatever it cannot
			return value.Value{}, fmt.Errorf("%s: the whole file reads as one string: remove any // comment, and write a list as [\"a\", \"b\"]", f.Name)
		}
		folders := strings.Split(filepath.ToSlash(f.Relative), "/")
		for _, folder := range slices.Backward(folders[:len(folders)-1]) {
			document = map[string]any{folder: document}
		}
		parsed, err := ast.InterfaceToValue(document)
		if err != nil {
			return value.Value{}, fmt.Errorf("%s: %w", f.Name, err)
		}
		object, ok := parsed.(ast.Object)
		if !ok {
			return value.Value{}, fmt.Errorf("%s: the data must be an object", f.Name)
		}
		if merged, ok = merged.Merge(object); !ok {
			return value.Value{}, fmt.Errorf("%s: it sets a key that another data file sets too", f.Name)
		}
	}
	return value.FromTerm(ast.NewTerm(merged)), nil
}
