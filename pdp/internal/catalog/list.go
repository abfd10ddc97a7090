package catalog

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// FilterTools says which tools to list.
func (c *Catalog) FilterTools(ctx context.Context, request *pb.FilterToolsRequest) (*pb.FilterToolsResponse, error) {
	response := &pb.FilterToolsResponse{Revision: c.Policy.Revision, DisablesTools: c.State.Shared != nil && c.Policy.Disables}
	if err := c.compare(ctx, request); err != nil {
		if c.holdsChanges() {
			return nil, err
		}
		c.Log.Warn("changes to the definitions of tools may go unnoticed", "cause", err)
	}
	var unstored []*pb.KnownTool
	for _, listed := range request.GetTools() {
		t, err := c.Tool(request.GetServer(), listed.GetName(), listed.GetInputSchemaJson())
		if err != nil {
			response.Tools = append(response.Tools, &pb.ToolVisibility{Name: listed.GetName(), Visible: c.Policy.Shadow, Reason: err.Error()})
			continue
		}
		visibility, err := c.visibility(ctx, request, listed, t)
		if err != nil {
			return nil, err
		}
		response.Tools = append(response.Tools, visibility)
		if c.isUnstored(request, t) {
			unstored = append(unstored, c.Describe(request, t))
		}
	}
	if len(unstored) > 0 {
		if err := c.State.Shared.Remember(ctx, unstored); err != nil {
			c.Log.Warn("`interlock tools list` will lack some tools", "cause", err)
		}
	}
	return response, nil
}

func (c *Catalog) visibility(ctx context.Context, request Request, listed *pb.Tool, t *Tool) (*pb.ToolVisibility, error) {
	status, err := c.switched(ctx, t, request, time.Now())
	if err != nil {
		return nil, err
	}
	held, err := c.holdsListed(ctx, pinKey(request, listed.GetName()), listed.GetDefinitionJson())
	if err != nil {
		return nil, err
	}
	reason := cmp.Or(status.DisabledBy, status.Hidden())
	if held {
		reason = ReasonChanged
	} else if reason == "" {
		reason = c.whyAlwaysDenied(status.Tool, request)
	}
	visible := reason == "" || c.Policy.Shadow && status.DisabledBy == ""
	return &pb.ToolVisibility{
		Name: listed.GetName(), Visible: visible, Reason: reason, RulesNote: wire.UTF8(status.Note),
		Requestable:      !visible && !held && c.Requestable(t, status),
		OutputSchemaJson: c.outputSchema(status.Tool, listed.GetDefinitionJson()),
	}, nil
}

// outputSchema returns one that a tool's results still fit after the output gate, or "" if its own will do.
func (c *Catalog) outputSchema(t *Tool, definition string) string {
	if c.Policy.Shadow || !strings.Contains(definition, "outputSchema") {
		return ""
	}
	parsed, _ := value.ParseJSON(definition) // what cannot be read is left as it is
	changes := c.Policy.Text.Output(t.Output).Changes(c.Engine.AddsMasks())
	if loose := changes.Admit(parsed.Field("outputSchema")); loose.Defined() {
		return string(loose.AppendJSON(nil))
	}
	return ""
}

// A storedTool is one that a generation of the state has been told of.
type storedTool struct {
	server, tool string
	generation   int64
}

// isUnstored is true the first time that it is asked about a tool.
func (c *Catalog) isUnstored(request Request, t *Tool) bool {
	if c.State.Shared == nil {
		return false
	}
	key := storedTool{servername.Of(request), t.Name, c.State.Shared.Generation()}
	if _, known := c.stored.Load(key); known {
		return false
	}
	key.server = strings.Clone(key.server)
	return c.stored.Store(key, true, 1)
}

// Describe shows operators a disabled tool as it would be once it is enabled.
func (c *Catalog) Describe(request *pb.FilterToolsRequest, t *Tool) *pb.KnownTool {
	known := &pb.KnownTool{
		Server: wire.UTF8(servername.Of(request)), Tool: wire.UTF8(t.Name), Aliases: c.Policy.Aliases(request.GetServer(), t.Name), Policy: "listed",
		Revision: c.Policy.Revision,
	}
	if len(request.GetCwd()) <= maxFolder {
		known.Cwd = wire.UTF8(request.GetCwd())
	}
	if t.Disabled {
		known.Policy = "disabled"
		t = t.flipped()
	} else if t.Hidden() != "" || c.isDeniedToAll(t, request.GetServer()) {
		known.Policy = "hidden"
	}
	t.Describe(known)
	return known
}
