package gate

import (
	"github.com/interlock/interlock/pdp/internal/value"
)

// These are what rules see as input. The schemas under policies describe them to users.
type (
	toolInput struct {
		tool, args, facts, principal, settings, state, now, cwd, stage, kind, context, server, session, sandboxed value.Value
	}
	textInput struct {
		facts, settings, stage, kind, principal, state, now, context, text, result, args, tool, server, session value.Value
	}
	textFacts    struct{ findings, length, notJSON, missingKeys, outcome, data, addresses, judge, judgeError value.Value }
	textFinding  struct{ kind, field, count, strength value.Value }
	textSettings struct{ trusted, injection, mask, block, maxLength, meets, trustedTool value.Value }
	sessionState struct{ labels, memory, recent value.Value }
	recentCalls  struct{ calls, denials, repeats value.Value }
)

var (
	toolInputs      = value.NewRecord[toolInput]()
	textInputs      = value.NewRecord[textInput]()
	allTextFacts    = value.NewRecord[textFacts]()
	textFindings    = value.NewRecord[textFinding]()
	allTextSettings = value.NewRecord[textSettings]()
	sessionStates   = value.NewRecord[sessionState]()

	allRecentCalls = value.NewRecord[recentCalls]()

	noFields   = value.New(value.KindObject)
	emptyState = sessionStates.Object(&sessionState{labels: value.Array(), memory: noFields})
)

func (c *Call) state() value.Value {
	needs := c.subject.needs()
	if len(c.labels) == 0 && !needs.memory && c.recent == nil {
		return emptyState
	}
	s := sessionState{labels: value.Strings(c.labels), memory: noFields}
	if needs.memory {
		s.memory = c.memory.Object(needs.names[:]...)
	}
	if r := c.recent; r != nil {
		s.recent = allRecentCalls.Object(&recentCalls{calls: value.Int(r.Calls), denials: value.Int(r.Denials), repeats: value.Int(r.Repeats)})
	}
	return sessionStates.Object(&s)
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
		principal: c.principal,
		context:   c.context,
		session:   value.StringIfAny(r.GetSession()),
		state:     c.state(),
		now:       value.Int(c.now.UnixNano()),
	}
	if r.GetSandboxed() {
		input.sandboxed = value.Bool(true)
	}
	return toolInputs.In(c.arena, &input)
}

func (c *textCall) newInput() value.Value {
	r := c.Request
	input := textInput{
		stage:     value.String(r.GetStage()),
		kind:      value.String(c.kind()),
		server:    value.StringIfAny(r.GetServer()),
		tool:      value.StringIfAny(c.toolName),
		result:    c.result,
		args:      c.args,
		facts:     c.facts(),
		settings:  c.plan.settings,
		principal: c.principal,
		context:   c.context,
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
		outcome:     value.StringIfAny(c.outcome),
		data:        c.data,
		addresses:   c.addresses,
		judge:       value.StringIfAny(c.judgement),
		judgeError:  value.StringIfAny(c.judgeError),
	})
}
