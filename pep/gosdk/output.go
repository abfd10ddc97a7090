package gosdk

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

// An answer is a result as it may be sent, and how its handler ended.
type answer struct {
	mcp.Result
	outcome pep.Outcome
}

// run serves a request that is not for a tool. Blank is as for checkResult.
func (p *protector) run(ctx context.Context, method string, request mcp.Request, kind pep.Kind, blank mcp.Result) (answer, error) {
	result, err := p.next(ctx, method, request)
	of, outcome := pep.Result{Kind: kind, Session: sessionID(request)}, adapter.Outcome(ctx, err != nil)
	if err != nil {
		return answer{nil, outcome}, p.handlerError(ctx, of, err)
	}
	result, d := p.checkResult(ctx, of, result, blank)
	if !d.Allowed {
		return answer{nil, outcome}, withheld(d)
	}
	return answer{result, outcome}, nil
}

// checkResult returns a result as it may be sent. It never changes the handler's own,
// which may be shared: one with a mask is read into blank.
func (p *protector) checkResult(ctx context.Context, of pep.Result, result, blank mcp.Result) (mcp.Result, pep.Decision) {
	d := adapter.CheckOutput(ctx, p.guard, of, result, func(text json.RawMessage) error {
		result = blank
		errResult := json.Unmarshal(text, blank)
		meta, errMeta := adapter.ExactMeta(text)
		blank.SetMeta(meta)
		if tool, ok := blank.(*mcp.CallToolResult); ok && tool.StructuredContent != nil { // the SDK rounds large integers
			members, _ := rawjson.ParseObject(text) // it was just read
			tool.StructuredContent = json.RawMessage(members.Get("structuredContent"))
		}
		return errors.Join(errResult, errMeta)
	})
	return result, d
}

// handlerError returns an error as it may be sent. One that needs no mask stays the
// same value, for the sake of middleware that tests it.
func (p *protector) handlerError(ctx context.Context, of pep.Result, err error) error {
	// The SDK sends the code of a wrapped error, but not its data.
	sent := jsonrpc.Error{Message: err.Error()}
	if inner, ok := errors.AsType[*jsonrpc.Error](err); ok {
		if sent.Code = inner.Code; error(inner) == err { //nolint:errorlint // as the SDK tells them apart
			sent.Data = inner.Data
		}
	}
	of.Kind = pep.KindMessage
	d := adapter.CheckOutput(ctx, p.guard, of, sent, func(text json.RawMessage) error {
		masked := new(jsonrpc.Error)
		err = masked
		return json.Unmarshal(text, masked)
	})
	if !d.Allowed {
		return withheld(d)
	}
	return err
}
