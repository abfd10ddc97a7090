package shape

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/rawjson"
)

// The ways in which a call can have ended.
const (
	OK      = "ok"
	Failed  = "error"
	Pending = "pending" // it needs input, or has become a task
)

// Data returns how the call with a result has ended, and the result's data if it has any: its
// structuredContent, or else the first of its texts that is JSON. JSON that is no MCP result is all data.
func Data(document string) (outcome string, data rawjson.Value) {
	result, _ := rawjson.ParseObject([]byte(document))
	if task := result.Inner("result"); isPending(result) && isComplete(task) {
		result = task
	}
	switch kind, _ := rawjson.Text(result.Get("resultType")); {
	case string(result.Get("isError")) == "true":
		return Failed, nil
	case kind == "input_required" || isPending(result) && !isComplete(result):
		return Pending, nil
	case !isComplete(result):
		return OK, rawjson.Value(document)
	}
	if data := result.Get("structuredContent"); data != nil && data.Kind() != 'n' {
		return OK, data
	}
	blocks, _ := rawjson.ParseArray(result.Get("content"))
	for _, text := range blocks {
		block, _ := rawjson.ParseObject(text)
		if resource := block.Inner("resource"); len(resource) > 0 {
			block = resource
		}
		if text, _ := rawjson.Text(block.Get("text")); TextData(text) != nil {
			return OK, TextData(text)
		}
	}
	return OK, nil
}

// TextData returns a text if all of it is JSON, and else nil.
func TextData(text string) rawjson.Value {
	if data := rawjson.Value(bom.Trim(text)); data.IsValid(jsontext.AllowDuplicateNames(true)) {
		return data
	}
	return nil
}
