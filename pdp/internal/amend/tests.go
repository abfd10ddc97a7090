package amend

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/interlock/interlock/bundles"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/suite"
)

// A Table is a file of tests. Its text is nil if there is none yet.
type Table struct {
	Path string
	Text []byte
}

// Retest returns the first table as it must be beside an edited policy: with a test of the call,
// and without the tests of a preset that the edit contradicts. If it contradicts one of the
// user's own, that is an error.
func (p *Policy) Retest(ctx context.Context, edited *source.Files, call audit.Entry, tables []Table) ([]byte, error) {
	if !utf8.Valid(tables[0].Text) {
		return nil, fmt.Errorf("%s is not UTF-8: save it in that encoding", tables[0].Path)
	}
	before, err := runTests(ctx, p.files, tables)
	if err != nil {
		return nil, err
	}
	after, err := runTests(ctx, edited, tables)
	if err != nil {
		return nil, err
	}
	lines := strings.SplitAfter(string(tables[0].Text), "\n")
	for i, result := range after {
		if result.Outcome != suite.Fail || before[i].Outcome == suite.Fail {
			continue
		}
		if result.File != tables[0].Path || !isOfPreset(lines[result.Line-1]) {
			return nil, fmt.Errorf("%w, since your test at %s:%d would then fail (%s): change that first", ErrNoEdit, result.File, result.Line, result.Detail)
		}
		lines[result.Line-1] = ""
	}
	kept := settings{text: strings.Join(lines, "")}
	for _, row := range rowsFor(call) {
		table := []Table{{tables[0].Path, []byte(kept.insertLine(len(kept.text), row))}}
		was, errBefore := lastResult(ctx, p.files, table)
		is, errAfter := lastResult(ctx, edited, table)
		if errBefore == nil && errAfter == nil && was.Outcome == suite.Fail && is.Outcome == suite.Pass {
			return table[0].Text, nil
		}
	}
	return nil, fmt.Errorf("%w, since the call does not pass as a test, on the disk as it is now: make it again, and allow that one", ErrNoEdit)
}

func runTests(ctx context.Context, files *source.Files, tables []Table) ([]suite.Result, error) {
	s, err := suite.Open(files, engine.Compiled, 0)
	if err != nil {
		return nil, err
	}
	results, err := s.RunRego(ctx)
	if err != nil {
		return nil, err
	}
	for _, t := range tables {
		rows, err := suite.ReadTable(t.Path, bytes.NewReader(t.Text))
		if err != nil {
			return nil, err
		}
		more, err := s.Run(ctx, rows)
		if err != nil {
			return nil, err
		}
		results = append(results, more...)
	}
	return results, nil
}

func lastResult(ctx context.Context, files *source.Files, tables []Table) (suite.Result, error) {
	results, err := runTests(ctx, files, tables)
	if err != nil {
		return suite.Result{}, err
	}
	return results[len(results)-1], nil
}

func isOfPreset(line string) bool {
	names, _ := fs.Glob(bundles.FS, "*/tests.jsonl") // the pattern is valid
	return slices.ContainsFunc(names, func(name string) bool {
		text, _ := bundles.FS.ReadFile(name) // it was just listed
		return slices.Contains(strings.Split(string(text), "\n"), strings.TrimSpace(line))
	})
}

// rowsFor returns ways to write a call as a test. The first holds on any machine, if it holds at all.
func rowsFor(e audit.Entry) []string {
	type principal struct {
		ID     string   `json:"id,omitempty"`
		Roles  []string `json:"roles,omitempty"`
		Scopes []string `json:"scopes,omitempty"`
	}
	var row struct {
		Call struct {
			Kind      string          `json:"kind,omitempty"`
			Server    string          `json:"server,omitempty"`
			Tool      string          `json:"tool,omitempty"`
			Args      json.RawMessage `json:"args"`
			Cwd       string          `json:"cwd,omitempty"`
			Project   string          `json:"project,omitempty"`
			Principal principal       `json:"principal,omitzero"`
			HostTool  bool            `json:"host_tool,omitempty"`
			HostDirs  []string        `json:"host_dirs,omitempty"`
			Sandboxed bool            `json:"sandboxed,omitempty"`
			Schema    string          `json:"input_schema_json,omitempty"`
		} `json:"call"`
		Want string `json:"want"`
	}
	row.Want = "allow"
	call := &row.Call
	if e.Record.CallKind != "tool" {
		call.Kind = e.Record.CallKind
	}
	call.Server = e.GivenServer()
	call.Tool = e.Record.Tool
	call.Args = json.RawMessage(e.Record.Args)
	call.HostTool = e.Evidence.HostTool
	portable := compactJSON(row)
	call.Cwd = e.Evidence.Cwd
	call.Project = e.Evidence.Project
	placed := compactJSON(row)
	call.Principal = principal{e.Record.Caller, e.Evidence.Roles, e.Evidence.Scopes}
	call.HostDirs = e.Evidence.HostDirs
	call.Sandboxed = e.Evidence.Sandboxed
	call.Schema = e.Evidence.Schema
	return []string{portable, placed, compactJSON(row)}
}
