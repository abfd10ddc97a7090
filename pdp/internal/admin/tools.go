package admin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/switches"
	"github.com/interlock/interlock/internal/toolglob"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ListTools joins the tools that servers have listed with the switches.
func (s *Service) ListTools(ctx context.Context, request *pb.ListToolsRequest) (*pb.ListToolsResponse, error) {
	if _, err := s.require(ctx, Viewer); err != nil {
		return nil, err
	}
	if request.GetCalled() {
		response, err := s.listCalled(ctx)
		return response, Status(err)
	}
	tools, err := s.State.Tools(ctx)
	if err != nil {
		return nil, Status(err)
	}
	return s.withSwitches(ctx, tools)
}

// withSwitches completes and sorts a list of tools.
func (s *Service) withSwitches(ctx context.Context, tools []*pb.KnownTool) (*pb.ListToolsResponse, error) {
	if err := s.State.Refresh(ctx); err != nil {
		return nil, Status(err)
	}
	set := s.State.Switches()
	for _, to := range set.All {
		if toolglob.Is(to.Tool) && !to.Enabled || !toolglob.Is(to.Tool) && !slices.ContainsFunc(tools, func(t *pb.KnownTool) bool { return applies(to, t) }) {
			tools = withRow(tools, to)
		}
	}
	for _, t := range tools {
		t.Switches = slices.DeleteFunc(slices.Clone(set.All), func(to *pb.Switch) bool { return !applies(to, t) })
		t.Enabled = t.Enabled || t.Policy == "listed" || toolglob.Is(t.Tool) && t.Policy == ""
		if to := set.Find(state.Subject{Caller: nobody, Server: t.Server, Tool: t.Tool}, t.Aliases, time.Now()); to != nil {
			t.Enabled = to.Enabled && t.Policy != "hidden"
		}
	}
	slices.SortFunc(tools, byName)
	return &pb.ListToolsResponse{Tools: tools}, nil
}

func byName(a, b *pb.KnownTool) int {
	return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool))
}

func applies(to *pb.Switch, t *pb.KnownTool) bool {
	return switches.Names(to, t.Server, t.Tool, t.Aliases)
}

// withRow gives a switch a row of its own, where it can be seen and undone.
func withRow(tools []*pb.KnownTool, to *pb.Switch) []*pb.KnownTool {
	row := &pb.KnownTool{Server: to.GetServer(), Tool: to.Tool}
	if to.Server == nil && toolglob.Is(to.Tool) {
		row.Server = everyServer
	}
	if slices.ContainsFunc(tools, func(t *pb.KnownTool) bool { return t.Server == row.Server && t.Tool == row.Tool }) {
		return tools
	}
	return append(tools, row)
}

const everyServer = "*"

// SwitchTool sets a switch in the operator's name.
func (s *Service) SwitchTool(ctx context.Context, request *pb.SwitchToolRequest) (*pb.SwitchToolResponse, error) {
	operator, err := s.require(ctx, Admin)
	if err != nil {
		return nil, err
	}
	if request.GetTool() == "" {
		return nil, status.Error(codes.InvalidArgument, "the switch names no tool")
	}
	if err := cmp.Or(switches.CheckGlob(request.GetServer()), switches.CheckGlob(request.GetTool())); err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	to := &pb.Switch{Tool: request.Tool, Server: request.Server, Caller: request.Caller, Enabled: request.Enabled, Operator: operator}
	if to.GetServer() == everyServer {
		to.Server = nil
	}
	switch length, err := duration(request.GetDuration()); {
	case err != nil:
		return nil, err
	case length > 0:
		to.Until = timestamppb.New(time.Now().Add(length))
	}
	r := &pb.AuditRecord{Action: "disable", Caller: to.GetCaller(), Server: to.GetServer(), Tool: to.Tool}
	if to.Enabled {
		r.Action = "enable"
	}
	if to.Until != nil {
		r.Reason = "for " + request.GetDuration().AsDuration().String()
	}
	if err := s.Act(ctx, operator, func(a state.Action) (*pb.AuditRecord, error) { return r, a.Switch(to) }); err != nil {
		return nil, Status(err)
	}
	if !to.Enabled { // a call of a tool that is off looks again by itself
		s.State.AwaitSeen()
	}
	return &pb.SwitchToolResponse{Switch: to, Caveat: s.switchCaveat(ctx, to)}, nil
}

// RemoveSwitch removes in the operator's name.
func (s *Service) RemoveSwitch(ctx context.Context, request *pb.RemoveSwitchRequest) (*pb.RemoveSwitchResponse, error) {
	operator, err := s.require(ctx, Admin)
	if err != nil {
		return nil, err
	}
	old := request.GetSwitch()
	if old.GetTool() == "" {
		return nil, status.Error(codes.InvalidArgument, "the switch names no tool")
	}
	r := &pb.AuditRecord{Action: "unswitch", Caller: old.GetCaller(), Server: old.GetServer(), Tool: old.Tool, Reason: "the switch that disabled it"}
	if old.Enabled {
		r.Reason = "the switch that enabled it"
	}
	if err := s.Act(ctx, operator, func(a state.Action) (*pb.AuditRecord, error) { return r, a.RemoveSwitch(old) }); err != nil {
		return nil, Status(err)
	}
	s.State.AwaitSeen()
	return new(pb.RemoveSwitchResponse), nil
}

// EndGrant needs only the role that can give one.
func (s *Service) EndGrant(ctx context.Context, request *pb.EndGrantRequest) (*pb.EndGrantResponse, error) {
	operator, err := s.require(ctx, Approver)
	if err != nil {
		return nil, err
	}
	var g *pb.Grant
	err = s.Act(ctx, operator, func(a state.Action) (_ *pb.AuditRecord, err error) {
		if g, err = a.EndGrant(request.GetApprovalId()); err != nil {
			return nil, err
		}
		reason := "the grant by " + g.Operator
		return &pb.AuditRecord{Action: "revoke", ApprovalId: g.ApprovalId, Caller: g.Caller, Server: g.GetServer(), Tool: g.Tool, CallKind: g.Kind, Reason: reason}, nil
	})
	return &pb.EndGrantResponse{Grant: g}, Status(err)
}
