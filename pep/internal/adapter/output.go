package adapter

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/tasks"
)

// A Gate is the output gate, for what comes from one call or one session.
type Gate struct {
	Guard *pep.Guard
	// Of says all but the JSON.
	Of pep.Result
	// wantsArgs says that rules read the arguments of the call.
	wantsArgs bool
	// ending is set while a call is being finished.
	ending *ending
}

// An ending is an outcome that may go with the check of its call's answer.
type ending struct {
	decision   string
	outcome    pep.Outcome
	isReported bool
}

// Messages returns the gate for what a server sends apart from the answers to calls.
func Messages(guard *pep.Guard, session string) Gate {
	return Gate{Guard: guard, Of: pep.Result{Kind: pep.KindMessage, Session: session}}
}

// As returns the gate for another kind of output, such as the result of a task.
func (g Gate) As(kind pep.Kind) Gate {
	g.Of.Kind = kind
	return g
}

// Answering returns the gate for the answer to a call. With no Decision, that is for anything else from its tool.
func (g Gate) Answering(call tasks.Call) Gate {
	g.Of.Tool = call.Tool
	g.Of.Of = call.Decision
	g.Of.Args = call.Args
	g.wantsArgs = call.WantsArgs
	return g
}

// Call is the reverse of Answering.
func (g Gate) Call() tasks.Call {
	return tasks.Call{Tool: g.Of.Tool, Decision: g.Of.Of, Args: g.Of.Args, WantsArgs: g.wantsArgs}
}

var errArgsLost = fmt.Errorf("rules need the arguments of the call that gave this result, but those of later calls have filled the %d MiB that are kept", tasks.KeptArgs>>20)

// Check decides on JSON. If it is allowed, pass on the decision's Result.
func (g Gate) Check(ctx context.Context, text json.RawMessage) pep.Decision {
	if g.Of.Of != "" {
		pending, failed := tasks.Stage(text)
		g.Of.Failed = g.Of.Failed || failed
		if pending && !g.Of.Failed {
			g = g.Answering(tasks.Call{Tool: g.Of.Tool})
		}
	}
	if g.wantsArgs && g.Of.Args == nil {
		return Invalid(errArgsLost)
	}
	g.Of.JSON = text
	reports := g.ending != nil && !g.ending.isReported && g.Of.Of == g.ending.decision
	if reports {
		g.Of.Outcome = g.ending.outcome
	}
	d := g.Guard.CheckResult(ctx, g.Of)
	if reports {
		g.ending.isReported = d.Reported
	}
	return d
}

// CheckValue decides on a value as it will be sent. If that is allowed but has
// changed, it gives the new JSON to replace, whose error refuses it after all.
func (g Gate) CheckValue(ctx context.Context, value any, replace func(json.RawMessage) error) pep.Decision {
	return g.checkJSON(ctx, encode(value), replace)
}

// encode returns nil for a value that cannot be JSON, and JSON text as it is.
func encode(value any) json.RawMessage {
	text, isText := value.(json.RawMessage)
	if !isText {
		text, _ = json.Marshal(value)
	}
	return text
}

func (g Gate) checkJSON(ctx context.Context, text json.RawMessage, replace func(json.RawMessage) error) pep.Decision {
	if text == nil {
		return Invalid(errors.New("the result cannot be written as JSON"))
	}
	// A handler may answer just as its time runs out. The guard has its own limit.
	d := g.Check(context.WithoutCancel(ctx), text)
	if d.Allowed && !bytes.Equal(d.Result, text) && replace(d.Result) != nil {
		return Invalid(errors.New("the masked result cannot be read back"))
	}
	return d
}

// maskError leaves an error that needs no mask the same value, for the sake of
// middleware that tests it.
func (g Gate) maskError(ctx context.Context, library *Errors, failure *error) pep.Decision {
	sent := library.Encode(*failure)
	if sent == nil {
		return pep.Decision{Allowed: true}
	}
	g.Of.Kind = pep.KindMessage
	g.Of.Failed = g.Of.Of != ""
	d := g.CheckValue(ctx, sent, func(masked json.RawMessage) (err error) {
		*failure, err = library.Decode(masked, *failure)
		return err
	})
	d.Result = nil
	return d
}

// ExactMeta returns a result's _meta, whose large integers the libraries round.
func ExactMeta(text json.RawMessage) (map[string]any, error) {
	var result struct {
		Meta map[string]any `json:"_meta"`
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&result)
	return result.Meta, err
}
