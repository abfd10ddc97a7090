// Package suite runs a policy's tests: tables of calls, Rego tests and the drill. Its
// state is in memory, and it writes only to a temporary folder.
package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Result has the fields of authoring.TestResult.
type Result struct {
	File            string
	Line            int
	Name            string
	Outcome, Detail string
}

// The outcomes.
const (
	Pass = "pass"
	Fail = "fail"
	Skip = "skip"
)

// A Suite is a policy under test. It is not safe for concurrent use.
type Suite struct {
	Policy *policy.Policy

	files    *source.Files
	options  point.Options
	coverage *coverage // nil unless it is measured
}

// Open loads a policy.
func Open(files *source.Files, mode engine.Mode, budget time.Duration) (*Suite, error) {
	p, err := policy.Check(files)
	if err != nil {
		return nil, err
	}
	return &Suite{Policy: p, files: files, options: point.Options{Mode: mode, Budget: budget, Log: slog.New(slog.DiscardHandler)}}, nil
}

// Run decides a table's calls, and judges each.
func (s *Suite) Run(ctx context.Context, t Table) (results []Result, err error) {
	err = s.Decide(ctx, t, func(row Row, d *pb.DecideResponse) { results = append(results, judge(t, row, d)) })
	return results, err
}

func judge(t Table, row Row, d *pb.DecideResponse) Result {
	r := Result{File: t.Name, Line: row.Line, Name: cmp.Or(row.Name, describe(row.Call)), Outcome: Pass, Detail: row.mismatch(d)}
	if r.Detail != "" {
		r.Outcome = Fail
	}
	return r
}

func describe(call *pb.DecideRequest) string {
	words := []string{call.GetStage(), call.GetKind(), call.GetTool(), call.GetArgsJson(), call.GetText()}
	return fmt.Sprintf("%.100s", strings.Join(strings.Fields(strings.Join(words, " ")), " "))
}

// Decide takes a table's calls in order, on a state of their own, and hands over what
// would be enforced. Relative paths start from the policy's folder. If the table creates
// files, an empty folder stands in for that, in the settings too.
func (s *Suite) Decide(ctx context.Context, t Table, each func(Row, *pb.DecideResponse)) error {
	if !slices.ContainsFunc(t.Rows, func(row Row) bool { return row.File != "" }) {
		return s.decide(ctx, t, s.files, s.files.Folder(), each)
	}
	return inScratch(func(folder string) error { return s.decide(ctx, t, s.files.In(folder), folder, each) })
}

func inScratch(work func(folder string) error) error {
	top, err := os.MkdirTemp("", "interlock-test")
	if err != nil {
		return err
	}
	defer os.RemoveAll(top)
	folder := filepath.Join(top, "work")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	return work(folder)
}

func (s *Suite) decide(ctx context.Context, t Table, files *source.Files, folder string, each func(Row, *pb.DecideResponse)) (err error) {
	var now atomic.Pointer[time.Time] // it stands still, so that no limit depends on speed
	now.Store(new(time.Now()))
	options := s.options
	options.Clock = func() time.Time { return *now.Load() }
	p, err := point.Open(files, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	for _, row := range t.Rows {
		if row.Call == nil {
			if err := row.setUp(ctx, p, folder); err != nil {
				return fmt.Errorf("%s:%d: %w", t.Name, row.Line, err)
			}
			continue
		}
		if !row.At.IsZero() {
			now.Store(&row.At)
		}
		call := proto.CloneOf(row.Call)
		if !filepath.IsAbs(call.Cwd) && !strings.HasPrefix(call.Cwd, "~") {
			call.Cwd = filepath.Join(folder, call.Cwd)
		}
		decide := func(request *pb.DecideRequest) *pb.DecideResponse {
			d := p.Current().Decide(ctx, &gate.DryRun{At: *now.Load(), Observe: s.observer(ctx, request), Offline: true}, request)
			for d.GetShadow() != nil {
				d = d.GetShadow()
			}
			return d
		}
		d := decide(call)
		if row.Result != "" && d.Effect == pb.EffectAllow {
			if output := decide(resultOf(call, d, row.Result)); output.Effect != pb.EffectAllow {
				d = output
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		each(row, d)
	}
	return nil
}

// resultOf returns what a guard would ask about the result of a call that was allowed.
func resultOf(call *pb.DecideRequest, allowed *pb.DecideResponse, result string) *pb.DecideRequest {
	output := proto.CloneOf(call)
	output.Stage, output.ResultOf, output.ResultJson = "output", allowed.Id, result
	output.ArgsJson = cmp.Or(allowed.ArgsJson, call.ArgsJson)
	return output
}

// setUp is for a row that makes no call.
func (r *Row) setUp(ctx context.Context, p *point.Point, folder string) error {
	if r.File != "" {
		return create(folder, r.File)
	}
	if !slices.Contains(p.Current().Policy.Memory.Live, r.Data[0]) {
		return fmt.Errorf("%s is not under live_data", r.Data[0])
	}
	store, err := p.State.Store()
	if err != nil {
		return err
	}
	return store.SetData(ctx, r.Data, r.Value)
}

// create makes a folder if the name ends in a slash.
func create(folder, name string) error {
	path := filepath.Join(folder, name)
	if strings.HasSuffix(name, "/") {
		return os.MkdirAll(path, 0o700)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte("x"), 0o600)
}
