package authoring

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/suite"
)

// TestOptions configures [Test]. The zero value runs the policy's own tests.
type TestOptions struct {
	// Tables holds files of calls to run in place of the policy's own tests.
	Tables []string
	// Drill runs the built-in table of risky calls in place of them.
	Drill bool
	// Coverage asks for [TestReport.Coverage].
	Coverage bool
	// Engine and Budget are as for a PDP.
	Engine pdp.Engine
	Budget time.Duration
}

// A TestReport is what [Test] found. If no result passes, nothing has been tested.
type TestReport struct {
	Results  []TestResult
	Coverage []Coverage
	// Shadow says that the policy, or some of its rules, only record. The results are
	// of what they would do.
	Shadow bool
}

// A TestResult is that of one call or one Rego test.
type TestResult struct {
	File string
	Line int
	Name string
	// Outcome is "pass", "fail" or "skip", and Detail says why.
	Outcome, Detail string
}

// Count returns how many results have an outcome.
func (r *TestReport) Count(outcome string) (n int) {
	for _, result := range r.Results {
		if result.Outcome == outcome {
			n++
		}
	}
	return n
}

// Coverage is how much of one file the tests have reached.
type Coverage struct {
	// Unit is "lines" for Rego, and "entries" for the tools in the settings.
	File, Unit     string
	Reached, Total int
	// Missed holds the numbers of the lines.
	Missed []int
}

const tableName = "tests.jsonl"

// Test runs the Rego tests and the tables of the policy at a path. It uses no shared
// state, network or tool. An error means that the policy or a table is unusable.
func Test(ctx context.Context, path string, o TestOptions) (*TestReport, error) {
	mode, known := map[pdp.Engine]engine.Mode{"": engine.Compiled, pdp.EngineCompiled: engine.Compiled, pdp.EngineOPA: engine.Reference}[o.Engine]
	if !known {
		return nil, fmt.Errorf("the engine must be %s or %s, not %q", pdp.EngineCompiled, pdp.EngineOPA, o.Engine)
	}
	files, err := source.Read(&path)
	if err != nil {
		return nil, err
	}
	s, err := suite.Open(files, mode, o.Budget)
	if err == nil && o.Coverage {
		err = s.Measure(ctx)
	}
	if err != nil {
		return nil, err
	}
	report := &TestReport{Shadow: s.Policy.Shadow || len(s.Policy.ShadowRules) > 0}
	var errs []error
	add := func(results []suite.Result, err error) {
		errs = append(errs, err)
		for _, result := range results {
			report.Results = append(report.Results, TestResult(result))
		}
	}
	if o.Drill {
		add(s.Drill(ctx))
	} else if len(o.Tables) == 0 {
		add(s.RunRego(ctx))
		o.Tables, err = findTables(path)
		errs = append(errs, err)
	}
	for _, name := range o.Tables {
		add(runTable(ctx, s, name))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if o.Coverage {
		for _, file := range s.Coverage() {
			report.Coverage = append(report.Coverage, Coverage(file))
		}
	}
	return report, nil
}

func runTable(ctx context.Context, s *suite.Suite, name string) ([]suite.Result, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	table, err := suite.ReadTable(name, f)
	if err != nil {
		return nil, err
	}
	return s.Run(ctx, table)
}

// findTables looks at any depth of a policy that is a folder, and beside one that is a file.
func findTables(path string) (tables []string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		path = filepath.Dir(path)
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(relative string, entry fs.DirEntry, err error) error {
		if err != nil || relative == "." {
			return err
		}
		switch name := strings.ToLower(entry.Name()); {
		case entry.IsDir() && (!info.IsDir() || name[0] == '.'):
			return fs.SkipDir
		case !entry.IsDir() && name[0] != '.' && (name == tableName || strings.HasSuffix(name, "_test.jsonl")):
			tables = append(tables, filepath.Join(path, relative))
		}
		return nil
	})
	return tables, err
}
