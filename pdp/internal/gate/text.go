package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/shape"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A textCall is the subject of the input and output gates: a text, or a tool's result.
type textCall struct {
	*Call
	plan     *textPlan
	toolName string // its own, if the call used an alias

	whole        string // the text, or the result as JSON
	kept         string // that, without its unlisted fields
	masked       string // that, with its masks
	maskedStruct *structpb.Struct
	result       value.Value

	// These are of the call that a result is of.
	args, data value.Value
	outcome    string

	addresses value.Value
	// secretAddresses is true of those that must not be stored as they are.
	secretAddresses map[string]bool

	length   int
	findings []sensitive.Finding
	shape    shape.Outcome
	// judgement is the judge's answer or "error", if it was asked.
	judgement, judgeError string
}

func (c *textCall) isResult() bool { return c.Request.Text == nil }

func (c *textCall) kind() string { return cmp.Or(c.Request.GetKind(), pb.KindTool) }

func (c *textCall) gatherFacts(context.Context) (err error) {
	if c.whole, err = readContent(c.Request); err != nil {
		return err
	}
	if err := c.choosePlan(); err != nil {
		return err
	}
	c.kept, c.masked = c.whole, c.whole
	if c.plan.stage == engine.Input || c.plan.ownRules {
		c.length = utf8.RuneCountInString(c.whole)
	}
	if maxLength := c.gate.Policy.Text.MaxLength; c.plan.stage == engine.Input && 0 <= maxLength && maxLength < int64(c.length) {
		return nil // it will be denied, and need not be read
	}
	if err := c.inspect(); err != nil {
		return err
	}
	if err := c.readCall(); err != nil {
		return err
	}
	return c.findAddresses()
}

func (c *textCall) needs() needs { return c.gate.needsAt(c.plan.stage, nil) }

func (c *textCall) content() string { return c.whole }

func (c *textCall) choosePlan() error {
	r := c.Request
	key := planKey{stage: engine.Input, trusted: c.gate.Policy.Text.Trusted[r.GetPrincipal().GetId()]}
	c.toolName = r.GetTool()
	if r.GetStage() == "output" {
		key.stage = engine.Output
	}
	if key.stage == engine.Output && r.GetTool() != "" && c.kind() != pb.KindPrompt && c.kind() != pb.KindResource {
		t, err := c.gate.Catalog.Tool(r.GetServer(), r.GetTool(), "")
		if err != nil {
			return err
		}
		key.own, key.meets, key.trustedTool = t.Output, t.Meets, t.Trusted
		c.toolName = t.Name
	}
	c.plan = c.gate.texts.plan(key)
	return nil
}

// inspect removes the unlisted fields, and finds and masks what the settings name.
func (c *textCall) inspect() error {
	if rules := c.plan.shape; rules != nil && c.kind() == pb.KindTool {
		if c.isResult() {
			c.shape = rules.Result(c.whole)
		} else {
			c.shape = rules.Text(c.whole)
		}
		c.kept = c.shape.Kept
	}
	scan, err := c.mask(c.plan.scanner)
	if err != nil {
		return err
	}
	if c.isResult() && c.plan.ownRules {
		if c.result, err = value.ParseJSON(c.kept); err != nil {
			return errUnreadable
		}
	}
	c.masked, c.findings = scan.Masked, scan.Findings
	if c.shape.Removed > 0 {
		c.findings = append(c.findings, sensitive.Finding{Kind: kindUnlisted, Count: c.shape.Removed})
	}
	return nil
}

// mask returns the content as it may be forwarded.
func (c *textCall) mask(scanner sensitive.Scanner) (sensitive.Scan, error) {
	if c.kind() != pb.KindTool {
		return c.scan(scanner, c.kept, nil)
	}
	return c.scan(scanner, c.kept, func(findings []sensitive.Finding) string { return c.note(scanner.Mask, findings) })
}

// note tells an agent how a tool's result was changed, or is empty.
func (c *textCall) note(masked []string, findings []sensitive.Finding) string {
	kinds := slices.DeleteFunc(slices.Clone(masked), func(kind string) bool {
		return !slices.ContainsFunc(findings, func(f sensitive.Finding) bool { return f.Kind == kind })
	})
	var notes []string
	if len(kinds) > 0 {
		notes = append(notes, "Interlock masked values in this result ("+strings.Join(kinds, ", ")+"). A mask is not the data: do not compute with it or save it.")
	}
	if c.shape.Removed > 0 {
		notes = append(notes, "Interlock removed the fields that the policy does not list.")
	}
	return strings.Join(notes, " ")
}

func (c *textCall) scan(scanner sensitive.Scanner, content string, note func([]sensitive.Finding) string) (sensitive.Scan, error) {
	scanner.Known = c.gate.Masker.For(c.Request).Known
	if !c.isResult() {
		return scanner.Text(content), nil
	}
	scan, err := scanner.ToolResult(content, note)
	if err != nil {
		return scan, fmt.Errorf("the result cannot be read: %w", err)
	}
	return scan, nil
}

func (c *textCall) evaluate(ctx context.Context) error {
	judgement := c.judgement // from before the call was revised
	c.judgement = ""
	if err := c.run(ctx, c.plan.evaluator, c.verdict); err != nil {
		return err
	}
	if c.verdict.Effect != engine.Deny && c.wantsJudge() {
		c.judgement = judgement
		if err := c.consultJudge(ctx); err != nil {
			return err
		}
	}
	c.takeVerdict()
	return nil
}

func (c *textCall) meetObligations() {
	if c.ruling.effect == engine.Deny {
		return
	}
	if err := c.addMasks(); err != nil {
		c.ruling = badObligation(err)
	}
}

// addMasks adds what a user's rules ask for. The first scan has masked what the library does.
func (c *textCall) addMasks() error {
	kinds := slices.Clone(c.plan.scanner.Mask)
	for _, o := range slices.Concat(c.verdict.Obligations, c.verdict.SetArgs) {
		kind := o.Field("kind").Str()
		switch {
		case !o.Field("type").Is(engine.Mask) || c.plan.stage != engine.Output:
			return fmt.Errorf("the %s gate has no obligation of the type %.40q", c.Request.GetStage(), o.Field("type").Str())
		case !slices.Contains(c.plan.kinds, kind):
			return fmt.Errorf("a mask obligation needs a kind among %s, not %.40q", strings.Join(c.plan.kinds, ", "), kind)
		case !slices.Contains(kinds, kind):
			kinds = append(kinds, kind)
		}
	}
	if first := &c.plan.scanner; len(kinds) > len(first.Mask) {
		scan, err := c.mask(sensitive.Scanner{Mask: kinds, Patterns: first.Patterns, Exempt: first.Exempt})
		if err != nil {
			return err
		}
		c.masked = scan.Masked
	}
	if c.Request.GetResult() != nil && c.masked != c.whole {
		result, err := value.ParseJSON(c.masked)
		if err != nil {
			return fmt.Errorf("the masked result cannot be a Struct: %w", err)
		}
		c.maskedStruct = value.ToStruct(result)
	}
	return nil
}

func (c *textCall) complete(d *pb.DecideResponse) {
	for _, f := range c.findings {
		d.Findings = append(d.Findings, &pb.Finding{Kind: f.Kind, Field: wire.UTF8(f.Field), Count: int32(f.Count), Strength: f.Strength})
	}
	if c.judgement != "" {
		d.Findings = append(d.Findings, &pb.Finding{Kind: "judge", Count: 1, Strength: c.judgement})
	}
	switch {
	case d.Effect == pb.EffectDeny || c.masked == c.whole:
	case !c.isResult():
		d.Text = new(c.masked)
	case c.maskedStruct != nil:
		d.Result = c.maskedStruct
	default:
		d.ResultJson = c.masked
	}
}
