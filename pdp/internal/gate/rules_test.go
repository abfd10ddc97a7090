package gate

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/pdp/internal/policy"
)

var ruleID = regexp.MustCompile(`[a-z]+\.[a-z_]+`)

func TestReferenceListsEachRuleOnce(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	ids := func(pattern, text string) []string {
		return ruleID.FindAllString(strings.Join(regexp.MustCompile(pattern).FindAllString(text, -1), " "), -1)
	}
	inGo := ids(`"`+ruleID.String()+`"`, read("rules.go")+read("../engine/verdict.go")+read("../../../internal/wire/wire.go"))
	want := slices.Compact(slices.Sorted(slices.Values(append(policy.RuleIDs(), inGo...))))
	_, tables, _ := strings.Cut(read("../../../docs/reference/policy.md"), "\n## Rule IDs")
	got := slices.Sorted(slices.Values(ids(`(?m)^\| [^|]+`, tables)))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the rules in the code (-) are not those in the reference (+):\n%s", diff)
	}
}
