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

// agreement holds the policy and the calls, which the tests of the Python and TypeScript packages read too.
const agreement = repository + "/pep/testdata/agreement"

// A shopCall is a line of calls.jsonl.
type shopCall struct {
	Tool, Args, Effect, Rule string
	// Forwarded is given where it differs from Args.
	Forwarded string
	// Exact says that the call has a number which a double cannot hold.
	Exact bool
}

func shopCalls(t *testing.T) (calls []shopCall) {
	t.Helper()
	for line := range strings.Lines(readText(t, agreement+"/calls.jsonl")) {
		var c shopCall
		check(t, json.Unmarshal([]byte(line), &c))
		calls = append(calls, c)
	}
	return calls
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
			if revision == legacy || !a.packaged {
				all[name+" "+revision] = variant{a, revision}
			}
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
	return v.sender(c), c
}

func agreeOnDecisions(t *testing.T) {
	t.Parallel()
	policy, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	check(t, os.CopyFS(policy, os.DirFS(agreement+"/policy")))
	root := filepath.Join(policy, "work")
	check(t, os.Mkdir(root, 0o700))

	first := map[shopCall]record{}
	for name, v := range variants() {
		calls := slices.DeleteFunc(shopCalls(t), func(c shopCall) bool { return c.Exact && v.roundsNumbers })
		s := site{policy: policy, state: t.TempDir(), root: root}
		t.Run(name, func(t *testing.T) { // its end writes what the log has queued
			s.t = t
			send, _ := v.connect(s)
			for _, c := range calls {
				want := strings.ReplaceAll(c.Forwarded, "ROOT", root)
				if want == "" {
					want = c.Args
				}
				if effect, forwarded := send(t.Context(), c.Tool, c.Args); effect != c.Effect || effect == "allow" && forwarded != want {
					t.Errorf("%s %s: got %s %s, want %s %s", c.Tool, c.Args, effect, forwarded, c.Effect, want)
				}
			}
		})
		if s.t == nil || s.t.Skipped() {
			continue // -run has left it out, or it lacks a tool
		}
		s.t = t
		records := s.records()
		if diff := cmp.Diff(wantedLog(calls), logOf(records)); diff != "" {
			t.Errorf("the audit log of %s is wrong:\n%s", name, diff)
			continue
		}
		for i, c := range calls {
			if _, found := first[c]; !found {
				first[c] = records[i]
			}
			if diff := cmp.Diff(first[c], records[i]); diff != "" {
				t.Errorf("the audit log of %s differs:\n%s", name, diff)
			}
		}
	}
}

func wantedLog(calls []shopCall) (lines []string) {
	for _, c := range calls {
		lines = append(lines, fmt.Sprintf("agent-1 shop/%s %s %s [%s]", c.Tool, c.Args, c.Effect, c.Rule))
	}
	return lines
}

func logOf(records []record) (lines []string) {
	for _, r := range records {
		lines = append(lines, fmt.Sprint(r.Caller, " ", r.Server, "/", r.Tool, " ", string(r.Args), " ", r.Effect, " ", r.Rules))
	}
	return lines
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
