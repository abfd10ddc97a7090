package adapter

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/pep"
)

// The built-in tool by which an agent finds a disabled tool, and asks for it.
const (
	RequestTool            = "interlock_request_tool"
	RequestToolDescription = "Some tools are switched off. Call this with no arguments to see them. " +
		"Call it with a tool's name and your reason to ask a person to switch that tool on."
	RequestToolSchema = `{"type":"object","properties":{"tool":{"type":"string","description":"The name of the tool to ask for"},` +
		`"reason":{"type":"string","description":"Why you need it, for the person who decides"}}}`
	RequestToolJSON = `{"name":"` + RequestTool + `","description":"` + RequestToolDescription + `","inputSchema":` + RequestToolSchema + `}`
)

// Offers holds the description of each tool that may be asked for.
type Offers map[string]string

// OffersIn returns those among tools that [Filter] has seen.
func OffersIn(tools []Tool) Offers {
	offers := Offers{}
	for _, tool := range tools {
		if tool.Listing.Requestable {
			offers[tool.Name] = tool.Description
		}
	}
	return offers
}

// Answer runs [RequestTool]. It returns the text of its result, or a refusal.
func (o Offers) Answer(ctx context.Context, guard *pep.Guard, call pep.Call) (string, pep.Decision) {
	var args struct {
		Tool string `json:"tool"`
	}
	if json.Unmarshal(call.Args, &args) != nil || args.Tool == "" {
		return o.String(), pep.Decision{Allowed: true}
	}
	call.Tool = args.Tool
	call.Schema = nil
	return fmt.Sprintf("The tool %s is on. List the tools again to see how to call it.", args.Tool), guard.Request(ctx, call)
}

func (o Offers) String() string {
	if len(o) == 0 {
		return "No tool is switched off."
	}
	lines := []string{`To ask for one of these tools, give its name as "tool":`}
	for _, name := range slices.Sorted(maps.Keys(o)) {
		lines = append(lines, fmt.Sprintf("- %s: %.300s", name, strings.Join(strings.Fields(o[name]), " ")))
	}
	return strings.Join(lines, "\n")
}
