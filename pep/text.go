package pep

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"github.com/interlock/interlock/internal/large"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Message is a text on its way to an agent, or from one. Only Text is required.
type Message struct {
	Text string
	// Tool names what an output is from, a tool or an agent. The output key of that
	// entry under tools then applies.
	Tool string
	// Session names the conversation.
	Session string
}

// CheckInput decides whether an agent may be given a message, be it from a person
// or from another agent. If so, give it the decision's Text.
func (g *Guard) CheckInput(ctx context.Context, m Message) Decision {
	return g.checkText(ctx, "input", m)
}

// CheckOutput decides whether a message may leave an agent or a tool. If so, pass
// on the decision's Text, which has the masks.
func (g *Guard) CheckOutput(ctx context.Context, m Message) Decision {
	return g.checkText(ctx, "output", m)
}

func (g *Guard) checkText(ctx context.Context, stage string, m Message) Decision {
	text := valid(m.Text)
	d, answer := g.decide(ctx, g.address(ctx, &pb.DecideRequest{Stage: stage, Text: &text, Tool: m.Tool, Session: m.Session, Cwd: g.root}), nil)
	if d.Allowed {
		d.Text = text
		if answer.Text != nil {
			d.Text = answer.GetText()
		}
	}
	return d
}

// Kind says what a [Call] is for, or what a [Result] is the result of.
type Kind string

// The kinds. Rules on the shape of data apply to KindTool alone.
const (
	KindTool     Kind = "tool"
	KindResource Kind = "resource"
	KindPrompt   Kind = "prompt"
	// KindMessage is an error, a notification or anything else that a server sends.
	KindMessage Kind = "message"
)

// A Result is JSON on its way to an agent. Only JSON is required.
type Result struct {
	// JSON is an MCP result, or data of any other shape.
	JSON json.RawMessage
	// Kind defaults to KindTool.
	Kind Kind
	// Tool names the tool that it is from.
	Tool string
	// Session names the conversation.
	Session string
	// Root is as in a [Call]. The secrets in its forbidden files are masked.
	Root string
	// Frozen promises that neither JSON nor the decision's Result is ever written to,
	// which spares a copy of each.
	Frozen bool

	// The fields below are for the answer to a call, and not for its progress.

	// Args is what the tool ran with, from [Decision.ArgsForResult].
	Args json.RawMessage
	// Of is the ID of the [Decision] that allowed the call.
	Of string
	// Failed says that the call has failed, though JSON may not say isError.
	Failed bool
	// Outcome, if set, is reported for that call too, which spares a round trip. See [Decision.Reported].
	Outcome Outcome
}

// maxUnwantedArgs is the most bytes of arguments that are sent again though no rule reads them.
const maxUnwantedArgs = 64 << 10

// ArgsForResult returns a copy of an allowed call's arguments, for its [Result]. It is nil if
// they are over 64 KiB and no rule reads them there.
func (d *Decision) ArgsForResult() json.RawMessage {
	switch {
	case !d.Allowed || len(d.Args) > maxUnwantedArgs && !d.WantsArgs:
		return nil
	case len(d.Args) == 0 || string(d.Args) == "null":
		return json.RawMessage("{}")
	default:
		return bytes.Clone(d.Args)
	}
}

// CheckResult decides whether an agent may see a result. If so, pass on the
// decision's Result, which has the masks. Call it before [Guard.Report], since rules
// may remember the result for a call that waits for this one to end.
func (g *Guard) CheckResult(ctx context.Context, r Result) Decision {
	document := large.String(r.JSON)
	if !r.Frozen {
		document = strings.Clone(document)
	}
	document = valid(document)
	request := &pb.DecideRequest{
		Stage: "output", Kind: string(r.Kind), ResultJson: document, Tool: r.Tool, Session: r.Session, Cwd: g.rootOr(r.Root),
		ArgsJson: valid(string(r.Args)), ResultOf: r.Of, Failed: r.Failed, Outcome: string(r.Outcome),
	}
	d, answer := g.decide(ctx, g.address(ctx, request), nil)
	switch {
	case !d.Allowed:
	case answer.GetResultJson() != "" && r.Frozen:
		d.Result = large.Bytes(answer.GetResultJson())
	case answer.GetResultJson() != "":
		d.Result = json.RawMessage(answer.GetResultJson())
	case document != string(r.JSON):
		d.Result = json.RawMessage(document)
	default:
		d.Result = r.JSON
	}
	return d
}
