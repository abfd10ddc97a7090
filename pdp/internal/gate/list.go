package gate

import (
	"context"
	"time"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// switched returns a tool as the operators' switches leave it for a caller. A
// tool that is on needs no query; one that is off may just have been enabled.
func (g *Gate) switched(ctx context.Context, t *tool, server, caller string, now time.Time) (*tool, error) {
	if g.shared == nil || t.kind != pb.KindTool {
		return t, nil
	}
	disabled := func() bool {
		if s := g.shared.Switches().Find(state.Subject{Caller: caller, Server: server, Tool: t.Name}, now); s != nil {
			return !s.Enabled
		}
		return t.Disabled
	}
	if err := g.shared.Stale(); err != nil {
		return t, err
	}
	off := disabled()
	if off {
		if err := g.shared.Refresh(ctx); err != nil {
			return t, err
		}
		off = disabled()
	}
	if off != t.Disabled {
		return t.flipped(), nil
	}
	return t, nil
}

// FilterTools says which tools to list.
func (g *Gate) FilterTools(ctx context.Context, request *pb.FilterToolsRequest) (*pb.FilterToolsResponse, error) {
	response := &pb.FilterToolsResponse{Revision: g.policy.Revision, DisablesTools: g.shared != nil && g.policy.Disables}
	if err := g.compare(ctx, request); err != nil {
		if g.holdsChanges() {
			return nil, err
		}
		g.log.Warn("changes to the definitions of tools may go unnoticed", "cause", err)
	}
	var unseen []*pb.KnownTool
	for _, listed := range request.GetTools() {
		shown := &pb.ToolVisibility{Name: listed.GetName(), Visible: g.policy.Shadow}
		response.Tools = append(response.Tools, shown)
		own, err := g.tool(request.GetServer(), listed.GetName(), listed.GetInputSchemaJson())
		if err != nil {
			shown.Reason = err.Error()
			continue
		}
		t, err := g.switched(ctx, own, request.GetServer(), request.GetPrincipal().GetId(), time.Now())
		if err != nil {
			return nil, err
		}
		shown.Reason, shown.RulesNote = t.hidden(), valid(t.Note)
		withheld, err := g.withholdsListed(ctx, t, pinKey(request, listed.GetName()), listed.GetDefinitionJson())
		if err != nil {
			return nil, err
		}
		if withheld {
			shown.Reason = changedTool.Reason
		} else if shown.Reason == "" {
			shown.Reason = g.futile(t, request.GetServer(), request.GetPrincipal())
		}
		shown.Visible = shown.Visible || shown.Reason == ""
		shown.Requestable = !shown.Visible && !withheld && g.requestable(own, t)
		if !own.listed.Swap(true) {
			unseen = append(unseen, g.known(request.GetServer(), own))
		}
	}
	if g.shared != nil && len(unseen) > 0 {
		if err := g.shared.Remember(ctx, unseen); err != nil {
			g.log.Warn("`interlock tools list` will lack some tools", "cause", err)
		}
	}
	return response, nil
}

// known describes a disabled tool as it would be once it is enabled.
func (g *Gate) known(server string, t *tool) *pb.KnownTool {
	known := &pb.KnownTool{Server: valid(server), Tool: valid(t.Name), Policy: g.standing(t)}
	if t.Disabled {
		t = t.flipped()
	}
	t.Describe(known)
	return known
}

func (g *Gate) standing(t *tool) string {
	switch {
	case t.Disabled:
		return "disabled"
	case t.hidden() != "" || len(g.barredForAll(t)) > 0:
		return "hidden"
	default:
		return "listed"
	}
}

// requestable reports whether an agent may ask for a tool, given as the policy
// has it and as it is now.
func (g *Gate) requestable(own, now *tool) bool {
	return own.Disabled && now.Disabled && g.shared != nil && g.policy.Approval.ToolRequests && !g.policy.Approval.NeverAsks()
}

// judgeRequest decides a request for a tool. That is the guard's own business, so
// no rule sees it.
func (g *Gate) judgeRequest(call *Call, verdict *engine.Verdict) {
	effect, finding := engine.Deny, engine.Finding{Rule: "tool.request", Reason: "the tool cannot be requested", Message: "There is no such tool to request."}
	switch {
	case g.requestable(call.own, call.tool):
		effect, finding.Reason, finding.Message = engine.Ask, "the agent asks for a disabled tool", "A person must enable this tool."
	case call.tool.hidden() == "":
		effect, finding.Reason = engine.Allow, "the tool is enabled"
	}
	*verdict = engine.Verdict{Effect: effect, Findings: append(verdict.Findings[:0], finding)}
}
