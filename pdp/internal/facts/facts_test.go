package facts

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/inputtest"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/sql"
	"github.com/interlock/interlock/pdp/internal/value"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSchemaHasTheFacts(t *testing.T) {
	inputtest.Check(t, "input.schema.json", "facts", map[string][]string{
		"facts":                factsRecord.Keys(),
		"facts.destinations":   destinationRecord.Keys(),
		"facts.faults":         faultRecord.Keys(),
		"facts.masks":          maskRecord.Keys(),
		"facts.paths":          pathRecord.Keys(),
		"facts.shell":          lineRecord.Keys(),
		"facts.shell.commands": commandRecord.Keys(),
		"facts.sql":            statementRecord.Keys(),
		"facts.sql.functions":  functionRecord.Keys(),
		"facts.sql.tables":     tableRecord.Keys(),
		"facts.urls":           urlRecord.Keys(),
	})
}

func gathererFor(roles ...policy.Role) *Gatherer {
	tool := policy.Tool{Name: "tool", Risk: "low", Dialect: sql.Postgres}
	for i, role := range roles {
		key := fmt.Sprint("a", i)
		tool.Args = append(tool.Args, policy.Arg{Key: key, Steps: []string{key}, Role: role})
	}
	return New(Environment{Matchers: policy.Matchers{Provenance: true}}, tool, value.Value{}, nil)
}

// samples returns strings that between them make each role fill all that it can, and a scene to do so in.
func samples(t *testing.T) ([]string, Scene) {
	t.Helper()
	const mask = "o****@example.com"
	texts := []string{mask, "echo " + mask + " > old.txt", "UPDATE a SET b = '" + mask + "'", "old.txt", "cat > a <<E\ntext\nE"}
	for _, role := range policy.Roles {
		texts = append(texts, role.Ordinary, role.Risky)
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "old.txt"), []byte("ops@example.com"), 0o600))
	return slices.Compact(slices.Sorted(slices.Values(texts))), Scene{Disk: disk.View{Disk: disk.New()}, Cwd: dir, Masks: &sensitive.Scanner{Mask: []string{"email"}}}
}

func arguments(keysAndTexts ...string) value.Value {
	args := value.New(value.KindObject)
	for pair := range slices.Chunk(keysAndTexts, 2) {
		args.Put(value.String(pair[0]), value.String(pair[1]))
	}
	return args
}

func TestARoleFillsTheFactsInItsRow(t *testing.T) {
	texts, scene := samples(t)
	empty := gathererFor().Gather(arguments(), scene).Facts
	for _, role := range policy.Roles {
		filled := map[string]bool{}
		for _, text := range texts {
			facts := gathererFor(role.Role).Gather(arguments("a0", text), scene).Facts
			for _, name := range factsRecord.Keys() {
				if !value.Equal(facts.Field(name).OrNull(), empty.Field(name).OrNull()) {
					filled[name] = true
				}
			}
		}
		delete(filled, "faults") // any call can have some
		delete(filled, "scheme") // it is never fixed
		if diff := cmp.Diff(slices.Sorted(slices.Values(role.Facts)), slices.Sorted(maps.Keys(filled))); diff != "" {
			t.Errorf("the role %s fills (+) other facts than its row says (-):\n%s", role.Role, diff)
		}
		if (role.Facts != nil) != (role.Ordinary != "") {
			t.Errorf("the role %s needs both its facts and an ordinary value, or neither", role.Role)
		}
	}
}

func TestFixedFactsAreTheSameInEveryCall(t *testing.T) {
	texts, scene := samples(t)
	for _, first := range policy.Roles {
		for _, second := range policy.Roles {
			g := gathererFor(first.Role, second.Role)
			fixed := map[bool]value.Value{false: g.Fixed(false), true: g.Fixed(true)}
			for _, text := range texts {
				for _, args := range []value.Value{
					arguments("a0", text, "a1", second.Ordinary), arguments("a0", text),
					arguments("a0", first.Ordinary, "a1", second.Ordinary, "path", text, "command", text, "url", text),
				} {
					got := g.Gather(args, scene)
					for _, name := range fixed[got.Unusual].Keys() {
						if fact := got.Facts.Field(name.Str()).OrNull(); !value.Equal(fact, fixed[got.Unusual].Field(name.Str())) {
							t.Fatalf("%s and %s, with %s: %s is fixed, but is %s", first.Role, second.Role, args.AppendJSON(nil), name.Str(), fact.AppendJSON(nil))
						}
					}
				}
			}
		}
	}
}

// The engine compiles with null for a fixed fact that is absent. A rule that tested the fact
// itself could tell the two apart.
func TestLibraryOnlyLooksInsideAFactThatCanBeFixedAsAbsent(t *testing.T) {
	fixed := gathererFor().Fixed(false)
	uses := regexp.MustCompile(`(some \w+ in )?\binput\.facts\.(\w+)([.\[])?`)
	for _, file := range engine.Library() {
		for _, use := range uses.FindAllStringSubmatch(file.Text, -1) {
			if fixed.Field(use[2]).Kind() == value.KindNull && use[1] == "" && use[3] == "" {
				t.Errorf("%s: iterate over %s, or read a field of it", file.Name, use[0])
			}
		}
	}
}

func TestLibraryListsEachKindOfFault(t *testing.T) {
	names, err := filepath.Glob("*.go")
	must(t, err)
	var kinds []string
	for _, name := range names {
		text, err := os.ReadFile(name)
		must(t, err)
		for _, call := range regexp.MustCompile(`\.fault\("(\w+)"`).FindAllSubmatch(text, -1) {
			kinds = append(kinds, "args."+string(call[1]))
		}
	}
	listed := slices.DeleteFunc(policy.RuleIDs(), func(id string) bool { return !strings.HasPrefix(id, "args.") })
	if diff := cmp.Diff(slices.Compact(slices.Sorted(slices.Values(kinds))), listed); diff != "" {
		t.Errorf("the METADATA of policies/arguments (+) differs from the faults (-):\n%s", diff)
	}
}

// A role whose facts no rule read would promise a check and have no effect.
func TestLibraryReadsTheFactsOfEachRole(t *testing.T) {
	for _, role := range policy.Roles {
		for _, fact := range role.Facts {
			if !slices.ContainsFunc(engine.Library(), func(f engine.File) bool { return strings.Contains(f.Text, "input.facts."+fact) }) {
				t.Errorf("no rule reads input.facts.%s, which the role %s fills", fact, role.Role)
			}
		}
	}
}
