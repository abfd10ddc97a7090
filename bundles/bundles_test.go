package bundles_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/calljson"
	"github.com/interlock/interlock/pdp"
)

// A line of a bundle's tests.jsonl either creates a file or makes a call.
type line struct {
	File string // to create in the working folder

	Call  json.RawMessage // as `interlock decide` reads it
	Want  string          // the effect
	Rules []string        // exactly, if given
	Risk  string          // if given
	// Has and Lacks are text that is or is not in the rewritten args, text or result.
	Has, Lacks []string
}

// TestBundles runs each ready policy's tests on both engines. The policy is in
// a scratch folder's policy, with work as the working folder and home as home.
func TestBundles(t *testing.T) {
	policies, err := filepath.Glob("*/rules.yaml")
	if err != nil || len(policies) == 0 {
		t.Fatalf("no bundles: %v", err)
	}
	for _, policy := range policies {
		for _, engine := range []pdp.Engine{pdp.EngineCompiled, pdp.EngineOPA} {
			t.Run(filepath.Dir(policy)+"/"+string(engine), func(t *testing.T) { run(t, filepath.Dir(policy), engine) })
		}
	}
}

func run(t *testing.T, bundle string, engine pdp.Engine) {
	t.Helper()
	tests, err := os.ReadFile(filepath.Join(bundle, "tests.jsonl"))
	must(t, err)
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "policy"), os.DirFS(bundle)))
	must(t, os.Mkdir(filepath.Join(dir, "work"), 0o755))
	t.Chdir(filepath.Join(dir, "work"))
	t.Setenv("HOME", filepath.Join(dir, "home"))
	p, err := pdp.Open("../policy", pdp.WithMemoryState(), pdp.WithEngine(engine), pdp.WithBudget(time.Minute), pdp.WithLogger(slog.New(slog.DiscardHandler)))
	must(t, err)
	defer p.Close()

	for i, text := range strings.Split(string(tests), "\n") {
		if text == "" {
			continue
		}
		var l line
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		if err = decoder.Decode(&l); err == nil {
			err = l.run(t, p)
		}
		if err != nil {
			t.Errorf("\n%s/tests.jsonl:%d: %s\n\t%v", bundle, i+1, text, err)
		}
	}
}

func (l line) run(t *testing.T, p *pdp.PDP) error {
	t.Helper()
	if l.File != "" {
		must(t, os.MkdirAll(filepath.Dir(l.File), 0o755))
		return os.WriteFile(l.File, []byte("x"), 0o644)
	}
	request, err := calljson.NewReader(bytes.NewReader(l.Call)).Next()
	if err != nil {
		return err
	}
	d, err := p.Decide(t.Context(), request)
	if err != nil {
		return err
	}
	if d.GetEffect() != l.Want || l.Rules != nil && !slices.Equal(d.GetRules(), l.Rules) || l.Risk != "" && d.GetRisk() != l.Risk {
		return fmt.Errorf("got %s %v at risk %q: %s", d.GetEffect(), d.GetRules(), d.GetRisk(), d.GetReason())
	}
	rewritten := d.GetArgsJson() + d.GetText() + d.GetResultJson()
	holds := func(part string) bool { return strings.Contains(rewritten, part) }
	if slices.ContainsFunc(l.Has, func(part string) bool { return !holds(part) }) || len(l.Lacks) > 0 && rewritten == "" || slices.ContainsFunc(l.Lacks, holds) {
		return fmt.Errorf("the rewrite is %q", rewritten)
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
