package mcpgo

import (
	"encoding/json"
	"reflect"

	"github.com/mark3labs/mcp-go/mcp"
)

// readArguments returns the JSON to decide on.
//
// mcp-go holds arguments twice. Only RawArguments has exact numbers and duplicate
// keys, but Arguments is what a host's middleware usually edits, and to drop such
// an edit could undo a safeguard. So where they disagree, Arguments wins.
func readArguments(params *mcp.CallToolParams) (json.RawMessage, error) {
	raw := params.RawArguments
	if agree(raw, params.Arguments) {
		return raw, nil
	}
	edited, isObject := params.Arguments.(map[string]any)
	var sent map[string]json.RawMessage
	if !isObject || json.Unmarshal(raw, &sent) != nil {
		return json.Marshal(params.Arguments)
	}
	merged := make(map[string]any, len(edited))
	for key, value := range edited {
		merged[key] = value
		if agree(sent[key], value) {
			merged[key] = sent[key]
		}
	}
	return json.Marshal(merged)
}

// setArguments sets both forms, since a handler may read either.
func setArguments(params *mcp.CallToolParams, raw json.RawMessage) (err error) {
	params.RawArguments = raw
	params.Arguments, err = decode(raw)
	return err
}

// agree reports whether value is what mcp-go would make of raw.
func agree(raw json.RawMessage, value any) bool {
	decoded, err := decode(raw)
	return err == nil && reflect.DeepEqual(decoded, value)
}

// decode leaves numbers as float64, which handlers expect.
func decode(raw json.RawMessage) (value any, err error) {
	if len(raw) > 0 {
		err = json.Unmarshal(raw, &value)
	}
	return value, err
}
