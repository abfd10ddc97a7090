// Package shape checks that an output is JSON with the right keys, and removes
// the fields that are not allowed.
package shape

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/rawjson"
)

// Rules holds fields as paths of keys, which pass through arrays.
type Rules struct {
	Required [][]string
	// Allowed is nil if every field is.
	Allowed [][]string
}

// An Outcome is what became of an output.
type Outcome struct {
	// Kept is the output without the fields that are not allowed.
	Kept    string
	Removed int
	// NotJSON says that data which should be an object or an array is not.
	NotJSON bool
	Missing []string
}

type check struct {
	Rules
	Outcome
}

// Text checks a text, which is all data.
func (r Rules) Text(text string) Outcome {
	c := check{Rules: r}
	kept, isJSON := c.data([]byte(text))
	c.Kept, c.NotJSON = string(kept), !isJSON
	return c.Outcome
}

// Result checks the data in a tool's result: its structuredContent and its text.
// JSON that is no MCP result is all data.
func (r Rules) Result(document string) Outcome {
	result, _ := rawjson.ParseObject([]byte(document))
	if !isComplete(result) && !isPending(result) {
		return r.Text(document)
	}
	c := check{Rules: r, Outcome: Outcome{Kept: document}}
	if task := result.Inner("result"); isPending(result) && isComplete(task) {
		result = result.With("result", c.result(task).JSON())
	}
	if isComplete(result) {
		result = c.result(result)
	}
	if c.Removed > 0 {
		c.Kept = string(result.JSON())
	}
	return c.Outcome
}

func isComplete(result rawjson.Object) bool {
	blocks, err := rawjson.ParseArray(result.Get("content"))
	return result.Get("structuredContent") != nil || err == nil && !slices.ContainsFunc(blocks, func(text rawjson.Value) bool {
		block, _ := rawjson.ParseObject(text)
		return block.Get("type") == nil
	})
}

// isPending knows a task, and a request for more input.
func isPending(result rawjson.Object) bool {
	return result.Get("resultType") != nil || result.Inner("task").Get("taskId") != nil || result.Get("taskId") != nil && result.Get("status") != nil
}

func (c *check) result(result rawjson.Object) rawjson.Object {
	var structured, prose, documents bool
	if data := result.Get("structuredContent"); data != nil {
		data, structured = c.data(data)
		result = result.With("structuredContent", data)
	}
	withText := func(block rawjson.Object) rawjson.Object {
		text, _ := rawjson.Text(block.Get("text"))
		if block.Get("text") == nil {
			return block
		}
		removed := c.Removed
		kept, isJSON := c.data([]byte(text))
		prose, documents = prose || !isJSON, documents || isJSON
		if c.Removed == removed {
			return block
		}
		return block.With("text", rawjson.Quote(string(kept)))
	}
	blocks, _ := rawjson.ParseArray(result.Get("content"))
	for i, text := range blocks {
		if block, err := rawjson.ParseObject(text); err == nil {
			if resource := block.Inner("resource"); len(resource) > 0 {
				block = block.With("resource", withText(resource).JSON())
				prose = prose || resource.Get("blob") != nil
			}
			blocks[i] = withText(block).JSON()
		}
	}
	if len(blocks) > 0 {
		result = result.With("content", rawjson.Array(blocks))
	}
	kind, _ := rawjson.Text(result.Get("resultType"))
	if string(result.Get("isError")) == "true" || kind == "input_required" {
		c.Missing = nil // it has no data to give
	} else {
		// Prose may sum up structuredContent, but no field can be removed from it.
		c.NotJSON = !structured && (prose || !documents) || prose && c.Allowed != nil
	}
	return result
}

func (c *check) data(text rawjson.Value) (kept rawjson.Value, isJSON bool) {
	trimmed := rawjson.Value(strings.TrimSpace(bom.Trim(string(text))))
	_, errObject := rawjson.ParseObject(trimmed)
	if _, errArray := rawjson.ParseArray(trimmed); errObject != nil && errArray != nil {
		return text, false
	}
	removed := c.Removed
	if c.Allowed != nil {
		trimmed = c.prune(trimmed, c.Allowed, 0)
	}
	for _, path := range c.Required {
		if name := strings.Join(path, "."); !has(trimmed, path, 0) && !slices.Contains(c.Missing, name) {
			c.Missing = append(c.Missing, name)
		}
	}
	if c.Removed == removed {
		return text, true
	}
	return trimmed, true
}

// maxArrays is how many arrays, one right inside another, a path passes through.
// Each costs one more reading of what is in it.
const maxArrays = 8

func has(v rawjson.Value, path []string, arrays int) bool {
	if v == nil || len(path) == 0 {
		return v != nil
	}
	if v.Kind() == '[' {
		elements, _ := rawjson.ParseArray(v)
		return arrays < maxArrays && !slices.ContainsFunc(elements, func(e rawjson.Value) bool { return !has(e, path, arrays+1) })
	}
	object, _ := rawjson.ParseObject(v)
	return has(object.Get(path[0]), path[1:], 0)
}

// prune returns what is on the allowed paths, or nil. A value with no fields is
// on none of them.
func (c *check) prune(v rawjson.Value, allowed [][]string, arrays int) rawjson.Value {
	switch {
	case v.Kind() == 'n':
		return v
	case v.Kind() == '[' && arrays < maxArrays:
		elements, _ := rawjson.ParseArray(v)
		for i := range elements {
			elements[i] = c.prune(elements[i], allowed, arrays+1)
		}
		return rawjson.Array(slices.DeleteFunc(elements, func(e rawjson.Value) bool { return e == nil }))
	case v.Kind() != '{':
		c.Removed++
		return nil
	}
	object, _ := rawjson.ParseObject(v)
	for i := range object {
		var below [][]string
		for _, path := range allowed {
			if path[0] == object[i].Name {
				below = append(below, path[1:])
			}
		}
		if below == nil {
			object[i].Value = nil
			c.Removed++
		} else if !slices.ContainsFunc(below, func(path []string) bool { return len(path) == 0 }) {
			object[i].Value = c.prune(object[i].Value, below, 0)
		}
	}
	return slices.DeleteFunc(object, func(m rawjson.Member) bool { return m.Value == nil }).JSON()
}
