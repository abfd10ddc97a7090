package gate

import (
	"github.com/interlock/interlock/pdp/internal/facts"
	"github.com/interlock/interlock/pdp/internal/value"
)

// These are what rules see as input. The schemas under policies describe them to users.
type (
	toolInput struct {
		tool, args, facts, principal, settings, state, now, cwd, stage, kind, server, session, sandboxed value.Value
	}
	textInput struct {
		facts, settings, stage, kind, principal, state, now, text, result, tool, server, session value.Value
	}
	textFacts    struct{ findings, length, notJSON, missingKeys, judge, judgeError value.Value }
	textFinding  struct{ kind, field, count, strength value.Value }
	textSettings struct{ trusted, injection, mask, block, maxLength value.Value }
	sessionState struct{ labels value.Value }
)

var (
	toolInputs      = value.NewRecord[toolInput]()
	textInputs      = value.NewRecord[textInput]()
	allTextFacts    = value.NewRecord[textFacts]()
	textFindings    = value.NewRecord[textFinding]()
	allTextSettings = value.NewRecord[textSettings]()
	sessionStates   = value.NewRecord[sessionState]()

	emptyState = sessionStates.Object(&sessionState{labels: value.Array()})
)

func (c *Call) state() value.Value {
	if len(c.labels) == 0 {
		return emptyState
	}
	return sessionStates.Object(&sessionState{labels: value.Strings(c.labels)})
}

func (c *toolCall) newInput() value.Value {
	r := c.Request
	input := toolInput{
		stage:     value.String("tool"),
		kind:      value.String(c.Kind),
		server:    value.StringIfAny(r.GetServer()),
		tool:      value.StringIfAny(c.Name),
		args:      c.args,
		cwd:       value.String(c.cwd),
		facts:     c.gathered.Facts,
		settings:  c.Settings,
		principal: facts.Principal(r.GetPrincipal()),
		session:   value.StringIfAny(r.GetSession()),
		state:     c.state(),
		now:       value.Int(c.now.UnixNano()),
	}
	if r.GetSandboxed() {
		input.sandboxed = value.Bool(true)
	}
	return toolInputs.Object(&input)
}

func (c *textCall) newInput() value.Value {
	r := c.Request
	input := textInput{
		stage:     value.String(r.GetStage()),
		kind:      value.String(c.kind()),
		server:    value.StringIfAny(r.GetServer()),
		tool:      value.StringIfAny(c.toolName),
		result:    c.result,
		facts:     c.facts(),
		settings:  c.plan.settings,
		principal: facts.Principal(r.GetPrincipal()),
		session:   value.StringIfAny(r.GetSession()),
		state:     c.state(),
		now:       value.Int(c.now.UnixNano()),
	}
	if !c.isResult() {
		input.text = value.String(c.kept)
	}
	return textInputs.Object(&input)
}

func (c *textCall) facts() value.Value {
	findings := make([]value.Value, len(c.findings))
	for i, f := range c.findings {
		findings[i] = textFindings.Object(&textFinding{
			kind: value.String(f.Kind), field: value.String(f.Field), count: value.Int(int64(f.Count)), strength: value.StringIfAny(f.Strength),
		})
	}
	return allTextFacts.Object(&textFacts{
		findings:    value.Array(findings...),
		length:      value.Int(int64(c.length)),
		notJSON:     value.Bool(c.shape.NotJSON),
		missingKeys: value.Strings(c.shape.Missing),
		judge:       value.StringIfAny(c.judgement),
		judgeError:  value.StringIfAny(c.judgeError),
	})
}
