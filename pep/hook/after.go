package hook

import (
	"bytes"
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

// A replacement is what the agent gets in place of a tool's output.
type replacement struct {
	// result is the event's, with its masks. It is nil if that is withheld.
	result jsontext.Value
	// message says why it is.
	message string
}

// checkOutput withholds an output that it cannot check. An error would not, in every host.
func (h Host) checkOutput(ctx context.Context, open func() (pep.Decider, error), e *event) (any, error) {
	decider, err := open()
	if err != nil {
		return h.after(e, replacement{message: "Interlock could not check this output, and has withheld it. Tell the user to run `interlock doctor`."})
	}
	of := pep.Result{Tool: e.tool, Session: e.session, Root: e.Project, Frozen: true}
	if known, ok := h.tools[e.tool]; ok && e.server == "" && known.as != leftToHost {
		of.Tool = known.as
	}
	gate := adapter.Gate{Guard: e.guard(decider), Of: of}
	e.reportOutcome(ctx, gate)
	result := e.result
	if len(result) == 0 || result.Kind() == 'n' {
		return nil, nil
	}
	switch d := gate.Check(ctx, []byte(result)); {
	case !d.Allowed:
		return h.after(e, replacement{message: d.Message})
	case !bytes.Equal(d.Result, result):
		return h.after(e, replacement{result: jsontext.Value(d.Result)})
	default:
		return nil, nil
	}
}

func (e *event) reportOutcome(ctx context.Context, gate adapter.Gate) {
	outcome := pep.OutcomeOK
	if e.failed || adapter.IsError(e.result) {
		outcome = pep.OutcomeError
	}
	var decisions []string
	e.tickets().Take(&decisions, e.key()...)
	for _, id := range decisions {
		call := adapter.Call{Decision: pep.Decision{Allowed: true, ID: id}, Gate: gate}
		call.End(ctx, outcome)
	}
	e.tickets().Sweep()
}

// asResult makes an MCP result of a string or of an array of blocks, and leaves anything else as it is.
func asResult(output jsontext.Value) jsontext.Value {
	if output.Kind() == '"' {
		output = rawjson.Array([]jsontext.Value{textBlock(output)})
	}
	if output.Kind() == '[' {
		return rawjson.Object{}.With("content", output).JSON()
	}
	return output
}

func textBlock(quoted jsontext.Value) jsontext.Value {
	return rawjson.Object{}.With("type", rawjson.Quote("text")).With("text", quoted).JSON()
}

// content returns the replacement as an array of blocks.
func (r replacement) content() jsontext.Value {
	if content := members(r.result).Get("content"); content.Kind() == '[' {
		return content
	}
	return rawjson.Array([]jsontext.Value{textBlock(rawjson.Quote(r.message + string(r.result)))})
}

// text returns the replacement for a host that takes only that.
func (r replacement) text() string {
	var blocks []struct {
		Text     string `json:"text"`
		Resource struct {
			Text string `json:"text"`
		} `json:"resource"`
	}
	_ = decode(r.content(), &blocks) // a block of another shape is left out
	var texts []string
	for _, block := range blocks {
		texts = append(texts, block.Text+block.Resource.Text)
	}
	if structured := members(r.result).Get("structuredContent"); structured != nil && len(texts) < 2 { // one is the note on masks
		texts = append(texts, string(structured))
	}
	return strings.Join(texts, "\n")
}

// members is empty for anything but an object.
func members(text jsontext.Value) rawjson.Object {
	object, _ := rawjson.ParseObject(text)
	return object
}
