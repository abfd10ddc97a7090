package engine

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/interlock/interlock/pdp/internal/value"
)

var (
	cases     = flag.Int("cases", 5000, "how many generated cases to compare")
	goOn      = flag.Bool("all", false, "go on after the first difference")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first generated policy")
)

const inputsPerPolicy = 20

// TestGeneratedPolicies compares the compiled engine with OPA on random rules,
// data and inputs.
func TestGeneratedPolicies(t *testing.T) {
	runtime.MemProfileRate = 0 // its table of OPA's deep stacks slows a long run to a crawl
	var compared, refused, fellBack, errs, handedOver, decided int
	for seed := *firstSeed; compared < *cases && (*goOn || !t.Failed()); seed++ {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		source, data := g.policy(), g.document()
		compiled, reference, err := evaluators(Policy{Modules: []File{{Name: "p.rego", Text: source}}, Data: parseJSON(t, data)}, Options{Budget: time.Minute})
		if err != nil {
			refused++
			continue
		}
		if compiled.runners[0].program == nil {
			fellBack++
			continue
		}
		var got, want Verdict
		for range inputsPerPolicy {
			input := fmt.Sprintf(`{"tool": %s, "args": %s}`, g.json(text, 0), g.document())
			compiled.Evaluate(parseJSON(t, input), &got)
			reference.Evaluate(parseJSON(t, input), &want)
			if got.Effect != want.Effect || !slices.Equal(got.Findings, want.Findings) {
				t.Errorf("the engines differ at -seed %d\n%s\ndata  %s\ninput %s\ncompiled %v %q\nOPA      %v %q",
					seed, source, data, input, got.Effect, got.Findings, want.Effect, want.Findings)
				break
			}
			compared++
			switch {
			case want.Findings[0].Rule == RuleError && want.Findings[0].Reason != errUndecided.Error():
				errs++
			case got.OnOPA:
				handedOver++
			case want.Findings[0].Rule != RuleError:
				decided++
			}
		}
	}
	t.Logf("%d cases: %d with findings from compiled rules, %d errors, %d handed to OPA, and the rest with no finding",
		compared, decided, errs, handedOver)
	t.Logf("not counted: %d policies that OPA refuses, and %d that fall back", refused, fellBack)
	if decided < compared/4 || errs < compared/20 || handedOver > compared/20 {
		t.Error("too few cases reach the compiled rules, or their errors")
	}
}

func parseJSON(t *testing.T, text string) value.Value {
	t.Helper()
	v, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}
