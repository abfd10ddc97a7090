// Package ondemand is the built-in tool by which an agent finds a disabled tool
// and asks for it.
package ondemand

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/pep"
)

// The tool's definition.
const (
	Name        = "interlock_request_tool"
	Description = "Some tools are switched off. Call this with no arguments to see them. " +
		"Call it with a tool's name and your reason to ask a person to switch that tool on."
	Schema = `{"type":"object","properties":{"tool":{"type":"string","description":"The name of the tool to ask for"},` +
		`"reason":{"type":"string","description":"Why you need it, for the person who decides"}}}`
)

// Offers holds the description of each tool that may be asked for.
type Offers map[string]string

// Answer runs the tool. It returns the text of its result, or a refusal.
func Answer(ctx context.Context, guard *pep.Guard, call pep.Call, offers Offers) (string, pep.Decision) {
	var args struct {
		Tool string `json:"tool"`
	}
	if json.Unmarshal(call.Args, &args) != nil || args.Tool == "" {
		return offers.String(), pep.Decision{Allowed: true}
	}
	call.Tool, call.Schema = args.Tool, nil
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
