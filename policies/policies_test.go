package policies_test

import (
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/tester"

	"github.com/interlock/interlock/policies"
)

// TestLibrary runs the library's Rego tests, of which every family must have some.
func TestLibrary(t *testing.T) {
	names, err := fs.Glob(policies.FS, "*/*.rego")
	if err != nil {
		t.Fatal(err)
	}
	modules := map[string]*ast.Module{}
	for _, name := range names {
		text, err := policies.FS.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if modules[name], err = ast.ParseModuleWithOpts(name, string(text), ast.ParserOptions{ProcessAnnotation: true}); err != nil {
			t.Fatal(err)
		}
	}
	results, err := tester.NewRunner().SetModules(modules).SetStore(inmem.New()).
		RaiseBuiltinErrors(true).SetTimeout(time.Minute).RunTests(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	tested := map[string]bool{}
	for result := range results {
		family := strings.TrimSuffix(result.Package, "_test")
		tested[family] = true
		if !result.Pass() {
			t.Errorf("%v: %v (error: %v)", result.Location, result, result.Error)
		}
	}
	for name, module := range modules {
		if !tested[strings.TrimSuffix(module.Package.Path.String(), "_test")] {
			t.Errorf("%s has no tests", name)
		}
	}
}
