package pep

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Tool is a tool as its server lists it.
type Tool struct {
	Name string
	// Schema is its inputSchema.
	Schema json.RawMessage
	// Definition is all of it. If it is set, it is pinned on first sight, and a later
	// difference is logged or, if the policy says so, hides the tool.
	Definition json.RawMessage
}

// A Listing says how to show a tool to an agent.
type Listing struct {
	Visible bool
	// Note is a line with the tool's rules, if the policy asks for one.
	Note string
	// Requestable says that the tool is disabled, and [Guard.Request] can ask for it.
	Requestable bool
	// OutputSchema, if set, is JSON to list in place of the tool's own, which a masked result may not fit.
	OutputSchema string
}

// Describe returns a tool's description with the note, if any, as its last line.
func (l Listing) Describe(description string) string {
	if l.Note == "" || description == "" {
		return description + l.Note
	}
	return description + "\n\n" + l.Note
}

// Filter says, for each of the tools, how to list it in a session. It logs each
// hidden tool once, with the way to admit it. On an error, list none.
func (g *Guard) Filter(ctx context.Context, session string, tools []Tool) ([]Listing, error) {
	request := &pb.FilterToolsRequest{Server: g.server, Origin: g.origin, OriginLabel: g.originLabel, Session: session, Principal: g.principal(ctx), Cwd: valid(g.root)}
	for _, tool := range tools {
		request.Tools = append(request.Tools, &pb.Tool{
			Name: valid(tool.Name), InputSchemaJson: valid(string(tool.Schema)), DefinitionJson: valid(string(tool.Definition)),
		})
	}
	limited, cancel := context.WithTimeout(ctx, g.timeout)
	defer cancel()
	answer, err := g.decider.FilterTools(limited, request)
	if err = cmp.Or(err, limited.Err()); err == nil {
		err = checkTools(request, answer)
	}
	if err != nil {
		g.log.WarnContext(ctx, "cannot filter the tool list", "rule", RuleUnavailable, "reason", err)
		return nil, fmt.Errorf("the decision point failed: %w", err)
	}
	listings := make([]Listing, len(tools))
	for i, tool := range answer.GetTools() {
		listings[i] = Listing{tool.GetVisible(), tool.GetRulesNote(), tool.GetRequestable(), tool.GetOutputSchemaJson()}
	}
	g.reportHidden(ctx, answer.GetTools())
	return listings, nil
}

// Request asks a person to enable a disabled tool for the caller, and waits as
// [Guard.Check] does. The call's arguments are what the person is shown.
func (g *Guard) Request(ctx context.Context, call Call) Decision {
	request := call.request(g.root)
	request.Kind = pb.KindEnable
	d, _ := g.decide(ctx, g.address(ctx, request), call.Held)
	return d
}

// DisablesTools reports whether the policy has tools that a person can enable.
// It is false if the decision point fails.
func (g *Guard) DisablesTools(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, g.timeout)
	defer cancel()
	answer, _ := g.decider.FilterTools(ctx, &pb.FilterToolsRequest{Server: g.server})
	return answer.GetDisablesTools()
}

// WatchTools calls changed whenever [Guard.Filter] may answer differently, which
// includes when a lost decision point is back. It returns when ctx ends or the
// decision point is closed.
func (g *Guard) WatchTools(ctx context.Context, changed func()) {
	for fresh := true; ; fresh = false {
		err := g.decider.WatchTools(ctx, &pb.WatchToolsRequest{Server: g.server}, func() {
			if !fresh {
				changed()
			}
			fresh = false
		})
		if err == nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

// valid makes text fit for a proto string.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// maxReported bounds the memory spent on a server that keeps inventing tools.
const maxReported = 10_000

func (g *Guard) reportHidden(ctx context.Context, tools []*pb.ToolVisibility) {
	byReason := map[string][]string{}
	g.mu.Lock()
	for _, tool := range tools {
		key := [4]string{g.server, g.origin, tool.GetName(), tool.GetReason()}
		if !tool.GetVisible() && !g.reported[key] && len(g.reported) < maxReported {
			g.reported[key] = true
			byReason[tool.GetReason()] = append(byReason[tool.GetReason()], tool.GetName())
		}
	}
	g.mu.Unlock()
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		g.log.WarnContext(ctx, "hiding tools", "tools", strings.Join(byReason[reason], ", "), "because", reason)
	}
}
