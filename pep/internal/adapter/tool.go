package adapter

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
)

// A Tool is a server's tool, and how the policy lists it.
type Tool struct {
	pep.Tool
	Description string
	// Native is the library's own value, if the adapter wants it back.
	Native any
	// Listing is set by [Filter].
	Listing pep.Listing
	// Filtered says that the decision point has seen this definition, and so pinned or compared it.
	Filtered bool
}

// NewTool describes a library's tool.
func NewTool(name, description string, schema json.RawMessage, native any) Tool {
	definition := encode(native) // without it, the library cannot list the tool either
	return Tool{Tool: pep.Tool{Name: name, Schema: schema, Definition: definition}, Description: description, Native: native}
}

// Schema returns a tool's inputSchema as JSON. For one that cannot be encoded it
// returns text that is not JSON, so that the decision point refuses the tool.
func Schema(schema any) json.RawMessage {
	text, err := json.Marshal(schema)
	if err != nil {
		return fmt.Appendf(nil, "unencodable: %v", err)
	}
	return text
}

// ParseTools copies the tools in a list. Anything but an object has no name, and is hidden.
func ParseTools(listed []rawjson.Value) []Tool {
	tools := make([]Tool, len(listed))
	for i, text := range listed {
		definition := bytes.Clone(text)
		tool := members(definition)
		tools[i].Tool = pep.Tool{Name: Text(tool, "name"), Schema: json.RawMessage(tool.Get("inputSchema")), Definition: json.RawMessage(definition)}
		tools[i].Description = Text(tool, "description")
	}
	return tools
}

// Altered reports whether an agent is to see another definition than the server's.
func (t Tool) Altered() bool { return t.Listing.Note != "" || t.Listing.OutputSchema != "" }

// Listed returns the definition that an agent is to see.
func (t Tool) Listed() rawjson.Value {
	if !t.Altered() {
		return rawjson.Value(t.Definition)
	}
	tool := members(t.Definition)
	if t.Listing.Note != "" {
		tool = tool.With("description", rawjson.Quote(t.Listing.Describe(t.Description)))
	}
	if t.Listing.OutputSchema != "" {
		tool = tool.With("outputSchema", rawjson.Value(t.Listing.OutputSchema))
	}
	return tool.JSON()
}

// Filter asks how to list the tools, and sets that in each. On an error, list none.
// An adapter that cannot look a tool up in its server uses [Catalog.Filter].
func Filter(ctx context.Context, guard *pep.Guard, session string, tools []Tool) error {
	described := make([]pep.Tool, len(tools))
	for i := range tools {
		described[i] = tools[i].Tool
	}
	listings, err := guard.Filter(ctx, session, described)
	for i, listing := range listings {
		tools[i].Listing = listing
		tools[i].Filtered = true
	}
	return err
}
