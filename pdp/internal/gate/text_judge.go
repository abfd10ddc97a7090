package gate

import (
	"context"
	"hash/maphash"
	"math"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/judge"
)

// wantsJudge picks texts with an injection that the rules have let pass, and a
// sample of the others. The sample goes by the text, so sending it again does not
// avoid the judge, and by a seed, so nobody can tell which texts are in it.
func (c *textCall) wantsJudge() bool {
	if c.gate.texts.judge == nil || c.plan.trusted || !c.env.UsesJudge() {
		return false
	}
	if slices.ContainsFunc(c.findings, func(f sensitive.Finding) bool { return f.Kind == kindInjection }) {
		return true
	}
	// Progress and log messages are many, and would hold up the result behind them.
	return c.kind() != kindMessage && float64(maphash.String(c.gate.texts.seed, c.whole)>>11) < c.gate.Policy.Text.Judge.Sample*math.Exp2(53)
}

// consultJudge runs the rules again with the judge's answer. It keeps what either verdict asks
// for, so that no rule can turn that answer into leniency.
func (c *textCall) consultJudge(ctx context.Context) error {
	if c.judgement == "" {
		c.askJudge(ctx)
	}
	first, second := c.verdict, &engine.Verdict{Shadows: c.verdict.Shadows}
	if err := c.run(ctx, c.plan.evaluator, second); err != nil {
		return err
	}
	if second.Effect >= first.Effect {
		c.verdict = second
	}
	c.verdict.Obligations = slices.Concat(first.Obligations, second.Obligations)
	c.verdict.Labels = slices.Concat(first.Labels, second.Labels)
	c.verdict.Remember, c.verdict.Forget, c.verdict.Spends = second.Remember, second.Forget, second.Spends
	return nil
}

func (c *textCall) askJudge(ctx context.Context) {
	text, err := c.excerpt()
	if err == nil {
		c.judgement, err = c.gate.texts.judge.Ask(ctx, c.Request.GetStage(), text)
	}
	if err != nil {
		c.judgement, c.judgeError = "error", err.Error()
	}
}

// excerpt returns what the judge is shown: the text in a call, with every kind
// masked and no field exempt. If that is too long, the pieces with a match come first.
func (c *textCall) excerpt() (string, error) {
	const pieceSize, overlap = 4 << 10, 256
	scan, err := c.scan(sensitive.Scanner{Mask: c.plan.kinds, Patterns: c.plan.scanner.Patterns}, c.kept, nil)
	if err != nil || !c.isResult() && len(scan.Masked) <= judge.MaxText {
		return scan.Masked, err
	}
	var matching, others strings.Builder
	collect := func(text string) []sensitive.Finding {
		for start := 0; start < len(text) && matching.Len() < judge.MaxText; start += pieceSize - overlap {
			piece := text[start:min(len(text), start+pieceSize)]
			if c.gate.texts.injections(piece) != nil {
				matching.WriteString(piece + "\n")
			} else if others.Len() < judge.MaxText {
				others.WriteString(piece + "\n")
			}
		}
		return nil
	}
	_, err = c.scan(sensitive.Scanner{Inspect: collect}, scan.Masked, nil)
	text := matching.String() + others.String()
	return strings.ToValidUTF8(text[:min(len(text), judge.MaxText)], ""), err
}
