package pdp_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/compile"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/tester"

	"github.com/interlock/interlock/internal/calljson"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/authoring"
	"github.com/interlock/interlock/pdp/internal/source/archive"
)

// everyStage has rules of its own for each stage, with data and a test.
var everyStage = files{
	"policy/Data.YAML": "most: 9",
	"policy/règles/own.REGO": "\uFEFFpackage interlock\r\n" + `
allow contains {"rule": "own.ok"} if input.tool == "refund"
ask contains {"rule": "own.ask"} if input.args.n == 5
deny contains {"rule": "own.big"} if input.args.n > data.most
deny contains {"rule": "{own}.b"} if input.args.n == 6
deny contains input.args.finding`,
	"policy/own_test.rego": "package interlock_test\ntest_big if count(data.interlock.deny) == 1 with input.args.n as 10",
	"policy/input.rego":    "package interlock.input\n" + `ask contains {"rule": "own.input"} if input.text == "x"`,
	"policy/output.rego":   "package interlock.output\n" + `deny contains {"rule": "own.output"} if input.text == "x"`,
	"policy/resource.rego": "package interlock.resource\n" + `ask contains {"rule": "own.resource"} if input.args.uri == "db://x"`,
	"policy/prompt.rego":   "package interlock.prompt\n" + `deny contains {"rule": "own.prompt"} if input.tool == "x"`,
}

const everyStageCalls = `{"call": {"tool": "refund", "args": {"n": 1}}}
{"call": {"tool": "refund", "args": {"n": 5}}}
{"call": {"tool": "refund", "args": {"n": 6}}}
{"call": {"tool": "refund", "args": {"finding": "a string"}}}
{"call": {"tool": "refund", "args": {"finding": ["malformed"]}}}
{"call": {"tool": "refund", "args": {"N": 10}}}
{"call": {"tool": "other", "args": {"file": "~/.local/state/interlock/state.db"}}}
{"call": {"tool": "read_file", "args": {"path": "~/.local/state/interlock/state.db"}}}
{"call": {"tool": "other", "args": {"n": 1}}}
{"call": {"tool": "other", "args": {"n": 5}}}
{"call": {"tool": "other", "args": {"n": 10}}}
{"call": {"tool": "read_file", "args": {"path": "/etc/hosts", "n": 10}}}
{"call": {"tool": "write_file", "args": {"path": "../policy/new.rego", "content": ""}}}
{"call": {"stage": "input", "text": "x"}}
{"call": {"stage": "output", "text": "x"}}
{"call": {"stage": "output", "text": "y"}}
{"call": {"kind": "resource", "args": {"uri": "db://x"}}}
{"call": {"kind": "resource", "args": {"uri": "file:///etc/hosts"}}}
{"call": {"kind": "prompt", "tool": "x"}}
{"call": {"kind": "prompt", "tool": "y"}}`

func TestStockOPAGivesTheSameRules(t *testing.T) {
	ready, err := filepath.Glob("../bundles/*/tests.jsonl")
	if err != nil || len(ready) == 0 {
		t.Fatalf("no ready policies: %v", err)
	}
	for _, path := range ready {
		source, err := filepath.Abs(filepath.Dir(path))
		must(t, err)
		t.Run(filepath.Base(source), func(t *testing.T) {
			enterTempDir(t)
			must(t, os.CopyFS("policy", os.DirFS(source)))
			compareWithStockOPA(t)
		})
	}
	for name, settings := range map[string]string{
		"own rules":    "allowed_dirs: [..]",
		"all shadowed": `shadow_rules: ["*"]`,
		"default ask":  "default: ask\napproval: {profile: batch}",
		"shadow rules": `shadow_rules: ["own.[^a]*", tool.default, "{own}.?"]`,
		"shadow":       "mode: shadow\ndefault: allow",
	} {
		t.Run(name, func(t *testing.T) {
			enterTempDir(t)
			everyStage.create(t)
			files{"policy/rules.yaml": settings, "policy/tests.jsonl": everyStageCalls}.create(t)
			compareWithStockOPA(t)
		})
	}
}

// compareWithStockOPA builds the folder policy, and makes the calls in its tests.jsonl.
func compareWithStockOPA(t *testing.T) {
	t.Helper()
	calls, err := os.ReadFile("policy/tests.jsonl")
	must(t, err)
	create(t, "work/", "")
	t.Chdir("work")
	const built = "../policy/b.tar.gz"
	_, err = authoring.BuildBundle("../policy", built, "")
	must(t, err)
	query, err := rego.New(rego.LoadBundle(built), rego.Query("data.interlock_main.decision"), rego.StrictBuiltinErrors(true)).PrepareForEval(t.Context())
	must(t, err)
	fromBundle := open(t, built, pdp.EngineOPA)
	compared := 0
	for text := range strings.Lines(strings.ReplaceAll(string(calls), "\n\n", "\n")) {
		var line struct {
			File string
			Call json.RawMessage
		}
		must(t, json.Unmarshal([]byte(text), &line))
		if line.File != "" {
			create(t, line.File, "x")
		}
		if line.Call == nil {
			continue
		}
		request, err := calljson.NewReader(bytes.NewReader(line.Call)).Next()
		must(t, err)
		request.Session = rand.Text() // Explain remembers no earlier call, so the bundle must not either
		x, err := authoring.Explain(t.Context(), request, authoring.ExplainOptions{Policy: "../policy"})
		must(t, err)
		want := x.Decision
		if !bytes.Contains(line.Call, []byte("../policy/")) { // each protects its own files
			expect(t, fromBundle, request, outcome(want))
		}
		if x.Input == nil {
			continue
		}
		decoder, input := json.NewDecoder(bytes.NewReader(x.Input)), any(nil)
		decoder.UseNumber()
		must(t, decoder.Decode(&input))
		results, err := query.Eval(t.Context(), rego.EvalInput(input))
		must(t, err)
		got := results[0].Expressions[0].Value.(map[string]any)
		if shadow, ok := got["shadow"].(map[string]any); ok {
			got, want = shadow, want.GetShadow()
		}
		if fmt.Sprint(got["effect"], got["rules"]) != fmt.Sprint(want.GetEffect(), want.GetRules()) {
			t.Errorf("%s: OPA gives %v, and Interlock %s", line.Call, got, outcome(want))
		}
		compared++
	}
	if compared < 10 {
		t.Errorf("only %d calls reached the rules", compared)
	}
}

func buildEveryStage(t *testing.T) archive.Members {
	t.Helper()
	enterTempDir(t)
	everyStage.create(t)
	create(t, "policy/rules.yaml", someSettings)
	_, err := authoring.BuildBundle("policy", "b.tar.gz", "")
	must(t, err)
	return unpackFile(t, "b.tar.gz")
}

func unpackFile(t *testing.T, path string) archive.Members {
	t.Helper()
	packed, err := os.ReadFile(path)
	must(t, err)
	members, err := archive.Unpack(packed)
	must(t, err)
	return members
}

func packFile(t *testing.T, path string, members archive.Members) {
	t.Helper()
	packed, err := members.Pack()
	must(t, err)
	must(t, archive.Save(path, packed, 0o600))
}

func TestStockOPATestsAndRebuildsABundle(t *testing.T) {
	buildEveryStage(t)
	bundles, err := tester.LoadBundles([]string{"b.tar.gz"}, nil)
	must(t, err)
	store := inmem.New()
	results, err := tester.NewRunner().SetBundles(bundles).SetStore(store).SetTimeout(time.Minute).
		RunTests(t.Context(), storage.NewTransactionOrDie(t.Context(), store, storage.WriteParams))
	must(t, err)
	var passed []bool
	for result := range results {
		passed = append(passed, result.Pass())
	}
	if len(passed) != 1 || !passed[0] {
		t.Errorf("the tests gave %v, want the user's one to pass", passed)
	}

	var rebuilt bytes.Buffer
	must(t, compile.New().WithAsBundle(true).WithPaths("b.tar.gz").WithOutput(&rebuilt).Build(t.Context()))
	create(t, "again.tar.gz", rebuilt.String())
	p := open(t, "again.tar.gz", pdp.EngineCompiled)
	expect(t, p, call("ping", `{"n":9}`), "allow tool.auto")
	expect(t, p, call("ping", `{"n":10}`), "deny own.big")
}

func TestAnEditedCopyIsRefused(t *testing.T) {
	built := buildEveryStage(t)
	for _, edit := range []struct{ name, from, to, want string }{
		{"interlock_lib/tools/tools.rego", `"tool.deny"`, `"other"`, "not as it was built"},
		{"interlock_lib/new.rego", "", "package interlock", "not as it was built"},
		{"interlock_config/data.json", `"GET"`, `"PUT"`, "not as it was built"},
		{"interlock_build/data.json", "false", "true", "not as it was built"},
		{"more.rego", "", "package interlock_main\nx := 1", "is reserved"},
		{"rules.yaml", "", "default: allow", "both hold settings"},
	} {
		members := maps.Clone(built)
		members[edit.name] = bytes.Replace(built[edit.name], []byte(edit.from), []byte(edit.to), 1)
		packFile(t, "edited.tgz", members)
		wantRefusal(t, "edited.tgz", edit.want, pdp.WithMemoryState())
	}
	files{"p/rules.yaml": someSettings, "p/data.json": `{"interlock_config": {}}`}.create(t)
	wantRefusal(t, "p", "data.interlock_config is reserved", pdp.WithMemoryState())
}

func wantRefusal(t *testing.T, policy, part string, options ...pdp.Option) {
	t.Helper()
	p, err := pdp.Open(policy, options...)
	if err == nil {
		must(t, p.Close())
	}
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("%s: got the error %v, want %q", policy, err, part)
	}
}
