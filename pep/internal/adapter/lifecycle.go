// Package adapter is what all adapters do alike: the lifecycle of a call, and the
// catalog of tools. An adapter only translates its protocol or library to these.
//
// A call has two halves. [Begin] checks it, and holds it while a person is asked. Once the
// server has answered, [Call.Finish] checks the output, pauses a call that needs input, and
// reports the outcome. An adapter that waits for the server gets both from [Exchange.Serve].
package adapter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
)

// A Call is a request with its decision. If that allows it, exactly one of Finish
// and End must follow. One with only a Gate stands for a request that needs no decision.
type Call struct {
	pep.Decision
	// Gate checks what the server answers.
	Gate Gate
	// OneRound says that the client's revision has no further rounds.
	OneRound bool
}

// Begin decides a call, and waits if a person must approve it.
func Begin(ctx context.Context, guard *pep.Guard, request pep.Call) Call {
	call := Call{Decision: guard.Check(ctx, request)}
	call.Gate = Gate{Guard: guard, wantsArgs: call.WantsArgs, Of: pep.Result{
		Kind: request.Kind, Session: request.Session, Root: request.Root, Args: call.ArgsForResult(), Of: call.ID,
	}}
	if isTool(request) {
		call.Gate.Of.Tool = request.Tool
	}
	if call.Allowed && request.Kind == pep.KindResource && uriIn(call.Args).Kind() != '"' {
		call.Abort(ctx, errors.New("the decision has no URI"))
	}
	return call
}

func isTool(request pep.Call) bool { return cmp.Or(request.Kind, pep.KindTool) == pep.KindTool }

// Abort refuses an allowed call whose arguments cannot be forwarded as they were checked.
func (c *Call) Abort(ctx context.Context, cause error) {
	c.End(ctx, pep.OutcomeError)
	c.Decision = Invalid(cause)
}

// Finish takes the server's answer to the client. Check puts it through the gate, and
// returns a decision whose Result is the result with its masks, or nil for an error.
// Send then passes on that answer, or the decision's refusal.
func (c *Call) Finish(ctx context.Context, outcome pep.Outcome, check func(Gate) pep.Decision, send func(pep.Decision)) {
	gate, end := c.Gate, ending{decision: c.ID, outcome: outcome}
	if c.Allowed {
		gate.ending = &end
	}
	defer func() {
		if !end.isReported {
			c.End(ctx, outcome)
		}
	}()
	d := check(gate)
	if state, needsInput := requestState(d.Result); needsInput && d.Allowed && !c.OneRound {
		c.Gate.Guard.Pause(ctx, c.Decision, state) // before the client can start the next round
	}
	d.Result = nil // it may be large, and send may wait for the client
	send(d)
}

// End is for a call that gets no answer from its server.
func (c *Call) End(ctx context.Context, outcome pep.Outcome) {
	if c.Allowed {
		c.Gate.Guard.Report(ctx, c.ID, outcome)
	}
}

// IsError reports whether a result says that its tool has failed.
func IsError(result []byte) bool {
	return bytes.Contains(result, []byte(`"isError"`)) && string(members(result).Get("isError")) == "true"
}

func requestState(result json.RawMessage) (state string, needsInput bool) {
	if !bytes.Contains(result, []byte(`"input_required"`)) {
		return "", false
	}
	object := members(result)
	return Text(object, "requestState"), Text(object, "resultType") == "input_required"
}

// members is empty for anything but an object.
func members(text []byte) rawjson.Object {
	object, _ := rawjson.ParseObject(text)
	return object
}

// Text returns a member that is a string. Any other is as good as absent.
func Text(object rawjson.Object, name string) string {
	text, _ := rawjson.Text(object.Get(name))
	return text
}
