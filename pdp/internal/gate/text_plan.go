package gate

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/bearer"
	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/judge"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/shape"
	"github.com/interlock/interlock/pdp/internal/value"
)

// textPlans holds what the input and output gates have worked out under one revision.
type textPlans struct {
	policy *policy.Policy
	engine *engine.Engine
	plans  sync.Map     // planKey to *textPlan
	judge  *judge.Judge // nil without one
	seed   maphash.Seed // of the judge's sample
}

func newTextPlans(p *policy.Policy, e *engine.Engine) (*textPlans, error) {
	t := &textPlans{policy: p, engine: e, seed: maphash.MakeSeed()}
	if settings := p.Text.Judge; settings != nil {
		t.judge = new(settings.Judge)
		t.judge.Key = strings.TrimSpace(os.Getenv(judge.KeyVariable))
		if !bearer.FitsHeader(t.judge.Key) {
			return nil, fmt.Errorf("%s must hold the key alone, but it has a space or a character that is not ASCII", judge.KeyVariable)
		}
	}
	return t, nil
}

// warmTime bounds the delay of a reload.
const warmTime = 500 * time.Millisecond

// Warm compiles the rules that an earlier revision has needed.
func (g *Gate) Warm(earlier *Gate) {
	deadline := time.Now().Add(warmTime)
	for key := range earlier.texts.plans.Range {
		g.texts.plan(planKey{stage: key.(planKey).stage, trusted: key.(planKey).trusted})
	}
	g.Catalog.Warm(earlier.Catalog, deadline)
}

// A planKey has no part that a caller can invent, so plans are few.
type planKey struct {
	stage   engine.Stage
	own     *policy.ToolOutput
	trusted bool
	// These are the tool's Meets and Trusted.
	meets       string
	trustedTool bool
}

// A textPlan is all that can be worked out about a text before reading it.
type textPlan struct {
	planKey
	scanner sensitive.Scanner
	kinds   []string     // all that could be masked
	shape   *shape.Rules // nil if any shape will do
	// ownRules says that the user has rules for this stage. They may read any fact,
	// so all are gathered.
	ownRules  bool
	settings  value.Value
	evaluator *engine.Evaluator
}

func (t *textPlans) plan(key planKey) *textPlan {
	if p, ok := t.plans.Load(key); ok {
		return p.(*textPlan)
	}
	settings := &t.policy.Text
	output := settings.Output(key.own)
	p := &textPlan{planKey: key, ownRules: t.engine.HasRules(key.stage), kinds: sensitive.Kinds()}
	p.scanner.Patterns = output.Patterns
	for _, pattern := range output.Patterns {
		p.kinds = append(p.kinds, pattern.Name)
	}

	var maxLength value.Value
	var block []string
	injection := settings.Injection
	if key.stage == engine.Output {
		p.scanner.Mask, p.scanner.Exempt, p.shape, block = output.Mask, output.Exempt, output.Shape, output.Block
		if injection != policy.Off {
			injection = "flag"
		}
	} else if settings.MaxLength >= 0 {
		maxLength = value.Int(settings.MaxLength)
	}
	if injection == policy.Off && (p.ownRules || t.judge != nil || t.policy.Outbound != "allow") {
		injection = "flag"
	}
	if key.stage == engine.Output {
		injection = cmp.Or(output.Injection, injection)
	}

	p.scanner.Report = block
	if p.ownRules {
		p.scanner.Report = slices.Clone(p.kinds)
	}
	if key.trusted {
		p.scanner.Mask, p.scanner.Report, block, injection = nil, nil, nil, policy.Off
	}
	if injection != policy.Off {
		p.scanner.Inspect = t.injections
	}
	meets, _ := value.ParseJSON(key.meets) // none is undefined
	var trustedTool value.Value
	if key.trustedTool {
		trustedTool = value.Bool(true)
	}
	p.settings = allTextSettings.Object(&textSettings{
		meets: meets, trustedTool: trustedTool,
		trusted: value.Bool(key.trusted), injection: value.String(injection), mask: value.Strings(p.scanner.Mask), block: value.Strings(block), maxLength: maxLength,
	})
	p.evaluator = t.engine.For(key.stage, p.settings, value.Value{})
	t.plans.Store(key, p)
	return p
}

// The kinds of finding that are not sensitive values.
const (
	kindInjection = "injection"
	kindUnlisted  = "unlisted_field"
)

func (t *textPlans) injections(text string) []sensitive.Finding {
	strong, weak := t.policy.Text.Patterns.Count(text)
	if strong+weak == 0 {
		return nil
	}
	return []sensitive.Finding{{Kind: kindInjection, Strength: "strong", Count: strong}, {Kind: kindInjection, Strength: "weak", Count: weak}}
}
