package adapter

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
)

// Resumes returns a call's field of that name, given the request's requestState and
// whether it has inputResponses.
func Resumes(state string, answers bool) *string {
	if state == "" && !answers {
		return nil
	}
	return new(state)
}

// ParseCall returns what the params of a request say of its call.
func ParseCall(kind pep.Kind, params rawjson.Object) pep.Call {
	call := pep.Call{Kind: kind}
	if params.Get("requestState") != nil || params.Get("inputResponses") != nil {
		call.Resumes = new(Text(params, "requestState"))
	}
	if kind == pep.KindResource {
		call.Args = resourceArgs(params.Get("uri"))
		return call
	}
	call.Tool = Text(params, "name")
	call.Args = json.RawMessage(params.Get("arguments"))
	return call
}

// ChangedParam returns what to set in the params of a call from [ParseCall], so that it
// has the arguments that were checked. The name is empty if it has them already.
func ChangedParam(call pep.Call, checked json.RawMessage) (name string, value rawjson.Value) {
	switch {
	case bytes.Equal(checked, call.Args):
		return "", nil
	case call.Kind == pep.KindResource:
		return "uri", uriIn(checked)
	default:
		return "arguments", rawjson.Value(checked)
	}
}

// ResourceArgs returns the arguments of a read, and an [Exchange]'s SetArgs for it.
func ResourceArgs(uri *string) (json.RawMessage, func(json.RawMessage) error) {
	return resourceArgs(rawjson.Quote(*uri)), func(checked json.RawMessage) error { return json.Unmarshal(uriIn(checked), uri) }
}

// PromptArgs is the same for a prompt.
func PromptArgs(args *map[string]string) (json.RawMessage, func(json.RawMessage) error) {
	return encode(*args), func(checked json.RawMessage) error {
		*args = nil // the map may be shared
		return json.Unmarshal(checked, args)
	}
}

func resourceArgs(uri rawjson.Value) json.RawMessage { return fmt.Appendf(nil, `{"uri":%s}`, uri) }

func uriIn(args json.RawMessage) rawjson.Value { return members(args).Get("uri") }
