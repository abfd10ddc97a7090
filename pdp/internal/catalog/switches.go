package catalog

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/interlock/interlock/internal/toolglob"
	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Status is a tool as the operators leave it for a caller.
type Status struct {
	*Tool
	// Enabled is what a switch says, or nil if none applies.
	Enabled *bool
	// DisabledBy describes the switch that disables the tool, if one does. That is no rule of the
	// policy, and so holds in shadow mode too.
	DisabledBy string
	// Changed says that its definition is not the pinned one.
	Changed bool
}

// Status asks the state about a tool.
func (c *Catalog) Status(ctx context.Context, t *Tool, request *pb.DecideRequest, now time.Time) (Status, error) {
	status, errSwitch := c.switched(ctx, t, request, now)
	key := pinKey(request, request.GetTool())
	var errPin error
	if c.Policy.HoldChanges {
		status.Changed, errPin = c.differsFromPin(ctx, key)
	} else if shared := c.State.Shared; shared != nil {
		status.Changed = shared.Changes().Tools[key]
	}
	return status, errors.Join(errSwitch, errPin)
}

// switched applies the switches to a tool. One that is on needs no query; one that is off may
// just have been enabled.
func (c *Catalog) switched(ctx context.Context, t *Tool, request Request, now time.Time) (Status, error) {
	shared := c.State.Shared
	if shared == nil {
		return Status{Tool: t}, nil
	}
	find := func() *pb.Switch {
		all := shared.Switches()
		if len(all.All) == 0 {
			return nil
		}
		return all.Find(t.Subject(request), c.Policy.Aliases(request.GetServer(), t.Name), now)
	}
	if err := shared.Fresh(ctx, now); err != nil {
		return Status{Tool: t}, err
	}
	s := find()
	if s == nil && t.Disabled || s != nil && !s.Enabled {
		if err := shared.Refresh(ctx); err != nil {
			return Status{Tool: t}, err
		}
		s = find()
	}
	if s == nil {
		return Status{Tool: t}, nil
	}
	return t.Switched(s.Enabled, describeSwitch(s)), nil
}

// Switched returns the tool as a switch leaves it.
func (t *Tool) Switched(enabled bool, description string) Status {
	status := Status{Tool: t, Enabled: &enabled}
	if enabled == t.Disabled {
		status.Tool = t.flipped()
	}
	if !enabled {
		status.DisabledBy = cmp.Or(description, "an operator has disabled it")
	}
	return status
}

// describeSwitch is empty for one that enables.
func describeSwitch(s *pb.Switch) string {
	if s.Enabled {
		return ""
	}
	name := s.Tool
	if s.Server != nil {
		name = *s.Server + "/" + name
	}
	text := s.Operator + " has disabled it with the switch " + name
	if s.Caller != nil {
		text += ", for " + cmp.Or(*s.Caller, "anonymous callers")
	}
	if s.Until != nil {
		text += ", until " + s.Until.AsTime().Format(time.RFC3339)
	}
	return wire.UTF8(text + "; `interlock tools enable` undoes that")
}

// Requestable reports whether an agent may ask for a tool. Its name must not pass for a glob in
// the switch that would enable it.
func (c *Catalog) Requestable(configured *Tool, status Status) bool {
	approval := &c.Policy.Approval
	takesRequests := c.State.Shared != nil && approval.ToolRequests && !approval.NeverAsks()
	return takesRequests && configured.Disabled && status.Disabled && !toolglob.Is(configured.Name)
}
