package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mark3labs/mcp-go/client"
)

const shopSettings = `
allowed_dirs: [./work]
forbidden_dirs: ["**/.env"]
sql: {max_rows: 10}
approval: {timeout_seconds: 600, hold_seconds: 1}
tools:
  shop/load: {args: {path: read}}
  query: {args: {sql: sql}}
  refund: {requires: {roles: [dev]}}
  deploy: {requires: {roles: [ops]}}
  notify: {rate_limit: 1/hour}
  archive: {mode: ask}
  wipe: {enabled: false}
`

const shopRules = `package interlock

deny contains {"rule": "refund.closed", "reason": "that order is closed"} if input.args.order == 1234567890123456789
`

// forwarded is given where it differs from args.
var shopCalls = []struct{ tool, args, effect, rule, forwarded string }{
	{"load", `{"path":"sub/../nöte.txt"}`, "allow", "tool.auto", `{"path":"ROOT/nöte.txt"}`},
	{"load", `{"path":".env"}`, "deny", "path.forbidden", ""},
	{"load", `{"path":"../rules.yaml"}`, "deny", "path.outside", ""},
	{"load", `{"path":7}`, "deny", "args.type", ""},
	{"query", `{"sql":"SELECT a FROM t"}`, "allow", "tool.auto", `{"sql":"SELECT a FROM t LIMIT 10"}`},
	{"query", `{"sql":"DELETE FROM t"}`, "deny", "sql.read_only", ""},
	{"refund", `{"order":1234567890123456788}`, "allow", "tool.auto", ""},
	{"refund", `{"order":1234567890123456789}`, "deny", "refund.closed", ""},
	{"deploy", `{}`, "deny", "caller.role", ""},
	{"notify", `{}`, "allow", "tool.auto", ""},
	{"notify", `{"again":true}`, "deny", "rate.limit", ""},
	{"archive", `{}`, "ask", "tool.ask", ""},
	{"wipe", `{}`, "deny", "tool.disabled", ""},
	{"unlisted", `{}`, "deny", "tool.default", ""},
}

// A record is what the audit log says of a decision, less what is unique to it.
type record struct {
	Caller, Server, Tool, Effect, Reason, Revision string
	Args                                           json.RawMessage
	Rules                                          []string
}

func TestEveryAdapterAgrees(t *testing.T) {
	t.Parallel()
	t.Run("deciding", agreeOnDecisions)
	for name, s := range scenarios {
		t.Run(name, s.run)
	}
}

func TestEveryAdapterIsInTheSuite(t *testing.T) {
	const pep = "github.com/interlock/interlock/pep/"
	_, err := os.ReadDir("../../pep") // so that a new folder voids a cached result
	check(t, err)
	out, err := exec.CommandContext(t.Context(), "go", "list", pep+"...").Output()
	check(t, err)
	var found, tested []string
	for path := range strings.FieldsSeq(string(out)) {
		if folder, below := strings.CutPrefix(path, pep); below && !slices.Contains(strings.Split(folder, "/"), "internal") {
			found = append(found, folder)
		}
	}
	for _, a := range adapters {
		if a.folder != "" && !slices.Contains(tested, a.folder) {
			tested = append(tested, a.folder)
		}
	}
	slices.Sort(tested)
	if !slices.Equal(found, tested) {
		t.Errorf("pep has the packages %v, but adapters in adapters_test.go has entries for %v", found, tested)
	}
}

// A variant is an adapter, with its client's revision if it speaks MCP.
type variant struct {
	adapter
	revision string
}

func variants() map[string]variant {
	all := map[string]variant{}
	for name, a := range adapters {
		if a.mcp == nil {
			all[name] = variant{adapter: a}
			continue
		}
		for _, revision := range []string{legacy, modern} {
			all[name+" "+revision] = variant{a, revision}
		}
	}
	return all
}

// connect returns no client for an adapter that does not speak MCP.
func (v variant) connect(s site) (sender, *client.Client) {
	if v.mcp == nil {
		return v.decides(s), nil
	}
	c := s.client(v.mcp(s, v.revision), v.revision)
	return senderOf(c), c
}

func agreeOnDecisions(t *testing.T) {
	t.Parallel()
	policy, err := filepath.EvalSymlinks(filepath.Dir(writeFile(t, "rules.yaml", shopSettings)))
	check(t, err)
	root := filepath.Join(policy, "work")
	check(t, os.Mkdir(root, 0o700))
	check(t, os.WriteFile(filepath.Join(policy, "refund.rego"), []byte(shopRules), 0o600))

	var first []record
	for name, v := range variants() {
		s := site{policy: policy, state: t.TempDir(), root: root}
		t.Run(name, func(t *testing.T) { // its end writes what the log has queued
			s.t = t
			send, _ := v.connect(s)
			for _, c := range shopCalls {
				want := strings.ReplaceAll(c.forwarded, "ROOT", root)
				if want == "" {
					want = c.args
				}
				if effect, forwarded := send(t.Context(), c.tool, c.args); effect != c.effect || effect == "allow" && forwarded != want {
					t.Errorf("%s %s: got %s %s, want %s %s", c.tool, c.args, effect, forwarded, c.effect, want)
				}
			}
		})
		if s.t == nil {
			continue // -run has left it out
		}
		s.t = t
		records := s.records()
		if first == nil {
			first = records
		}
		if diff := cmp.Diff(first, records); diff != "" {
			t.Errorf("the audit log of %s differs:\n%s", name, diff)
		}
	}

	var got, want []string
	for _, r := range first {
		got = append(got, fmt.Sprint(r.Caller, " ", r.Server, "/", r.Tool, " ", string(r.Args), " ", r.Effect, " ", r.Rules))
	}
	for _, c := range shopCalls {
		want = append(want, fmt.Sprintf("agent-1 shop/%s %s %s [%s]", c.tool, c.args, c.effect, c.rule))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// records returns those of the tool gate. Only some adapters see results.
func (s site) records() (all []record) {
	for line := range strings.Lines(s.run("", "audit", "list", "--json", "--state", s.state)) {
		var r struct {
			record
			Stage string
		}
		s.decode(line, &r)
		if r.Stage == "tool" {
			all = append(all, r.record)
		}
	}
	// An adapter that holds a call decides it again when the hold ends.
	return slices.CompactFunc(all, func(a, b record) bool { return a.Effect == "ask" && cmp.Equal(a, b) })
}
