package adapter

import (
	"context"
	"encoding/json"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/tasks"
)

// An Exchange translates one request and its answer for a library whose result is an R.
type Exchange[R any] struct {
	// SetArgs puts the arguments that were checked into the request.
	SetArgs func(json.RawMessage) error
	// Allowed, if set, learns of the call before it runs, for the sake of a task that it may start.
	Allowed func(tasks.Call)
	// Run gives the request to the server.
	Run func() (R, error)
	// Decode reads a result with masks into a new value: the server's own may be shared.
	Decode func(json.RawMessage) (R, error)
	// Refusal returns an isError result. It is nil unless the request is for a tool.
	Refusal func(pep.Decision) (R, error)
	Errors  *Errors
}

// Errors translates a library's errors. All its functions are required.
type Errors struct {
	// Unknown is the answer to a tool that does not exist.
	Unknown func(tool string) error
	// Withheld is a refusal that cannot be an isError result.
	Withheld func(pep.Decision) error
	// Encode returns what the client would get of an error. It is nil for one that
	// is not the server's, which then passes unchecked.
	Encode func(error) any
	// Decode reads that back, with masks, as an error to stand in for the original.
	Decode func(masked json.RawMessage, original error) (replacement, err error)
}

// Serve takes a call through its lifecycle, and returns what the client may see.
func (x Exchange[R]) Serve(ctx context.Context, guard *pep.Guard, request pep.Call) (none R, _ error) {
	call := Begin(ctx, guard, request)
	if call.Allowed {
		if err := x.SetArgs(call.Args); err != nil {
			call.Abort(ctx, err)
		}
	}
	switch {
	case call.Allowed:
		if x.Allowed != nil {
			x.Allowed(call.Gate.Call())
		}
		return x.finish(ctx, &call)
	case call.Hidden && isTool(request):
		return none, x.Errors.Unknown(request.Tool)
	default:
		return x.Refuse(call.Decision)
	}
}

// Relay is Serve for a request that needs no decision.
func (x Exchange[R]) Relay(ctx context.Context, gate Gate) (R, error) {
	return x.finish(ctx, &Call{Gate: gate})
}

// Refuse returns a refusal in the form that the request takes.
func (x Exchange[R]) Refuse(d pep.Decision) (none R, _ error) {
	if x.Refusal == nil {
		return none, x.Errors.Withheld(d)
	}
	return x.Refusal(d)
}

func (x Exchange[R]) finish(ctx context.Context, call *Call) (R, error) {
	result, err := x.Run()
	if err != nil {
		var none R
		check := func(gate Gate) pep.Decision { return gate.maskError(ctx, x.Errors, &err) }
		call.Finish(ctx, outcome(ctx, true), check, func(d pep.Decision) {
			if !d.Allowed {
				err = x.Errors.Withheld(d)
			}
		})
		return none, err
	}
	text := encode(result)
	check := func(gate Gate) pep.Decision {
		return gate.checkJSON(ctx, text, func(masked json.RawMessage) (err error) {
			result, err = x.Decode(masked)
			return err
		})
	}
	call.Finish(ctx, outcome(ctx, IsError(text)), check, func(d pep.Decision) {
		if !d.Allowed {
			result, err = x.Refuse(d)
		}
	})
	return result, err
}

func outcome(ctx context.Context, failed bool) pep.Outcome {
	switch {
	case !failed:
		return pep.OutcomeOK
	case ctx.Err() != nil:
		return pep.OutcomeCancelled
	default:
		return pep.OutcomeError
	}
}
