package pep_test

import (
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// sources returns the text of each Go file in the folders below this one, but for tests.
func sources(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	must(t, fs.WalkDir(os.DirFS("."), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.Contains(path, "/") || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		texts[path] = string(text)
		return err
	}))
	return texts
}

func TestAdaptersShareOneLifecycle(t *testing.T) {
	texts := sources(t)
	for _, step := range []string{".Report(", ".Pause(", ".CheckResult(", ".AnswerPrompt("} {
		var callers []string
		for path, text := range texts {
			callers = append(callers, slices.Repeat([]string{path}, strings.Count(text, step))...)
		}
		if len(callers) != 1 || !strings.HasPrefix(callers[0], "internal/adapter/") {
			t.Errorf("%s…) must be called once, in internal/adapter, but is called in %v", step, callers)
		}
	}
}

func TestImportsNoPolicyEngineOrDatabase(t *testing.T) {
	const module = "github.com/interlock/interlock"
	sources(t) // so that an edit to an adapter voids a cached result
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./...").Output()
	must(t, err)
	packages := strings.Fields(string(out))
	if !slices.Contains(packages, module+"/pep/mcpgo") {
		t.Fatalf("the list lacks the adapters:\n%s", out)
	}
	for _, name := range packages {
		// A driver must import database/sql to register. Its sub-package driver is
		// only interfaces, which a UUID type may implement.
		if name == "database/sql" || slices.ContainsFunc(
			[]string{"open-policy-agent", "sqlite", "jackc/", module + "/pdp", module + "/policies", module + "/bundles"},
			func(part string) bool { return strings.Contains(name, part) },
		) {
			t.Errorf("pep depends on %s", name)
		}
	}
}
