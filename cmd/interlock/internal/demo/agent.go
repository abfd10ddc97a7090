package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An agent is the MCP client. It makes one call at a time.
type agent struct {
	*client.Client
	point *decisionPoint
}

func connect(ctx context.Context, s *server.MCPServer, point *decisionPoint) (*agent, error) {
	c, err := client.NewInProcessClient(s)
	if err != nil {
		return nil, err
	}
	if err = c.Start(ctx); err == nil {
		_, err = c.Initialize(ctx, mcp.InitializeRequest{})
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return &agent{c, point}, nil
}

// warmUp has each step's tool decided but not run: a call that lacks its path or
// URL is always denied.
func (a *agent) warmUp(ctx context.Context, steps []step) error {
	for _, s := range steps {
		if _, err := a.call(ctx, step{effect: pb.EffectDeny, tool: s.tool}); err != nil {
			return err
		}
	}
	return nil
}

// An outcome is how one call went.
type outcome struct {
	timedDecision
	total time.Duration
	args  json.RawMessage
	text  string
}

func (a *agent) call(ctx context.Context, s step) (o outcome, err error) {
	if o.args, err = json.Marshal(s.args); err != nil {
		return o, err
	}
	start := time.Now()
	result, err := a.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: s.tool, Arguments: o.args}})
	o.total = time.Since(start)
	if err = errors.Join(ctx.Err(), err); err != nil {
		return o, fmt.Errorf("%s %s: %w", s.tool, o.args, err)
	}
	for _, content := range result.Content {
		o.text += mcp.GetTextFromContent(content)
	}
	if decision := a.point.last.Swap(nil); decision != nil {
		o.timedDecision = *decision
	}
	if o.effect != s.effect || result.IsError == (s.effect == pb.EffectAllow) {
		return o, fmt.Errorf("%s %s: expected %s, got %q: %s", s.tool, o.args, s.effect, o.effect, o.text)
	}
	return o, nil
}
