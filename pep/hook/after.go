package hook

import (
	"bytes"
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	pb "github.com/interlock/interlock/proto/interlock/v1"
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
	var decisions []string
	e.tickets().Take(&decisions, e.key()...)
	guard := e.guard(decider)
	defer e.reportOutcome(ctx, guard, decisions)

	result := e.result
	isEmpty := len(result) == 0 || result.Kind() == 'n'
	if isEmpty { // rules may remember that the tool has run
		result = asResult(rawjson.Array(nil))
	}
	checked := result
	for _, gate := range h.gates(guard, e, decisions) {
		d := gate.Check(ctx, []byte(checked))
		switch {
		case isEmpty: // there is nothing to withhold
		case !d.Allowed:
			return h.after(e, replacement{message: d.Message})
		default:
			checked = jsontext.Value(d.Result)
		}
	}
	if bytes.Equal(checked, result) {
		return nil, nil
	}
	return h.after(e, replacement{result: checked})
}

// gates returns one for each call that the tool gate has seen of an event, such as the files of a patch.
func (h Host) gates(guard *pep.Guard, e *event, decisions []string) (gates []adapter.Gate) {
	uses, err := h.translate(e)
	if err != nil || e.input.Kind() != '{' { // the output is checked all the same
		uses = []use{{Call: pep.Call{Tool: e.tool}, server: e.server}}
		if known := h.tools[e.tool]; e.server == "" && known.as != leftToHost {
			uses[0].Tool = known.as
		}
	}
	for i, u := range uses {
		of := pep.Result{Kind: u.Kind, Tool: u.Tool, Session: e.session, Root: e.Project, Frozen: true, Failed: e.failed}
		if e.isInterrupted { // its text is neither a result nor the tool's error
			of.Kind = pep.KindMessage
			of.Failed = false
		}
		if len(decisions) == len(uses) {
			of.Of = decisions[i]
		}
		if len(u.Args)+len(e.result) <= maxContent {
			of.Args = u.Args
		}
		gates = append(gates, adapter.Gate{Guard: guard.With(pep.WithServer(u.server)), Of: of})
	}
	return gates
}

// maxContent leaves room in a message for the rest of a request.
const maxContent = pb.MaxMessageSize - 1<<20

// reportOutcome comes last, since it ends the wait of the calls that need this one's result.
func (e *event) reportOutcome(ctx context.Context, guard *pep.Guard, decisions []string) {
	outcome := pep.OutcomeOK
	switch {
	case e.isInterrupted:
		outcome = pep.OutcomeCancelled
	case e.failed || adapter.IsError(e.result):
		outcome = pep.OutcomeError
	}
	for _, id := range decisions {
		call := adapter.Call{Decision: pep.Decision{Allowed: true, ID: id}, Gate: adapter.Gate{Guard: guard}}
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
