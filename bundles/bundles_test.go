package bundles_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/authoring"
)

func TestBundles(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	policies, err := filepath.Glob("*/rules.yaml")
	if err != nil || len(policies) == 0 {
		t.Fatalf("no bundles: %v", err)
	}
	for _, settings := range policies {
		policy := filepath.Dir(settings)
		if problems, err := authoring.Check(policy, ""); err != nil || len(problems) > 0 {
			t.Errorf("%s: %v %v", policy, problems, err)
		}
		for name, options := range map[string]authoring.TestOptions{"compiled": {}, "opa": {Engine: pdp.EngineOPA}, "drill": {Drill: true}} {
			t.Run(policy+"/"+name, func(t *testing.T) {
				options.Budget = time.Minute
				report, err := authoring.Test(t.Context(), policy, options)
				if err != nil || report.Count("pass") == 0 {
					t.Fatalf("nothing has passed: %v", err)
				}
				for _, r := range report.Results {
					if r.Outcome == "fail" {
						t.Errorf("\n%s:%d: %s\n\t%s", r.File, r.Line, r.Name, r.Detail)
					}
				}
			})
		}
	}
}
