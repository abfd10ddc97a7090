package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/junit"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/authoring"
)

func testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [POLICY] [TABLE.jsonl...]",
		Short: "Run a policy's Rego tests and its tables of calls",
		Long: "Run a policy's Rego tests and its tables of calls, or else the tables that are named.\n\n" +
			"The status is 0 if all pass, 1 if one fails or there is none, and 2 if they could not be run.",
		Example: "  interlock test --coverage --junit report.xml\n  interlock test rules.yaml --drill",
	}
	var options authoring.TestOptions
	var junitFile string
	path, flags := draftFlag(cmd, "a settings file, a folder or an OPA bundle at `PATH`"), cmd.Flags()
	flags.BoolVar(&options.Drill, "drill", false, "run the built-in table of risky calls and their harmless neighbours instead")
	flags.BoolVar(&options.Coverage, "coverage", false, "show the lines of Rego and the tools' entries that no test reaches")
	least := flags.Float64("min-coverage", 0, "fail if the tests reach less than this `PERCENT` of them")
	flags.Func("junit", "also write the results as JUnit XML to a `FILE`", nonEmpty(&junitFile))
	flags.StringVar((*string)(&options.Engine), "engine", string(pdp.EngineCompiled), "the `NAME` of the engine: compiled or opa")
	verbose := flags.BoolP("verbose", "v", false, "list the tests that pass too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := untilSignal(cmd)
		defer stop()
		var policies []string
		for _, arg := range args {
			if strings.EqualFold(filepath.Ext(arg), ".jsonl") {
				options.Tables = append(options.Tables, arg)
			} else {
				policies = append(policies, arg)
			}
		}
		policy, err := path.existing(policies)
		if err != nil {
			return err
		}
		if !(0 <= *least && *least <= 100) {
			return errors.New("--min-coverage must be from 0 to 100")
		}
		options.Coverage = options.Coverage || *least > 0
		report, err := authoring.Test(ctx, policy, options)
		if err != nil {
			return err
		}
		if report.Count("pass")+report.Count("fail") == 0 {
			report.Results = append(report.Results, authoring.TestResult{
				File: policy, Name: "no tests", Outcome: "fail", Detail: "put calls in tests.jsonl or NAME_test.jsonl, or test_ rules in the Rego",
			})
		}
		if percent := printCoverage(report.Coverage, options.Coverage); percent < *least {
			report.Results = append(report.Results, authoring.TestResult{
				File: policy, Name: "coverage", Outcome: "fail", Detail: fmt.Sprintf("want at least %v%%, got %.1f%%", *least, percent),
			})
		}
		printResults(report, *verbose)
		if junitFile != "" {
			if err := os.WriteFile(junitFile, junit.Report(report.Results), 0o644); err != nil {
				return err
			}
		}
		if report.Count("fail") > 0 {
			return foundFault
		}
		return nil
	}
	return cmd
}

func printResults(report *authoring.TestReport, verbose bool) {
	for _, r := range report.Results {
		if r.Outcome != "pass" || verbose {
			fmt.Printf("%s %s: %s\n", strings.ToUpper(r.Outcome), location(r.File, r.Line), wire.Visible(r.Name))
		}
		if r.Detail != "" {
			fmt.Printf("    %s\n", indented(r.Detail))
		}
	}
	if report.Shadow {
		fmt.Println("Rules in shadow mode block nothing. These results are what they would do.")
	}
	fmt.Printf("%d passed, %d failed, %d skipped\n", report.Count("pass"), report.Count("fail"), report.Count("skip"))
}

// printCoverage returns the share of all files together.
func printCoverage(files []authoring.Coverage, measured bool) (percent float64) {
	var reached, total int
	for _, f := range files {
		reached, total = reached+f.Reached, total+f.Total
		fmt.Printf("%s: %d of %d %s", wire.Visible(f.File), f.Reached, f.Total, f.Unit)
		if len(f.Missed) > 0 {
			fmt.Printf("; no test reaches line %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(f.Missed), "[]"), " ", ", "))
		}
		fmt.Println()
	}
	if total == 0 {
		if measured {
			fmt.Println("coverage: there is no Rego and no entry under tools to reach")
		}
		return 100
	}
	percent = 100 * float64(reached) / float64(total)
	fmt.Printf("coverage: %.1f%%\n", percent)
	return percent
}
