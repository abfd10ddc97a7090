package admin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ListTools joins the tools that servers have listed with the switches.
func (s *Service) ListTools(ctx context.Context, _ *pb.ListToolsRequest) (*pb.ListToolsResponse, error) {
	if _, err := s.Require(ctx, Viewer); err != nil {
		return nil, err
	}
	tools, err := s.State.Tools(ctx)
	if err != nil {
		return nil, Status(err)
	}
	return s.WithSwitches(ctx, tools)
}

// WithSwitches completes and sorts a list of tools.
func (s *Service) WithSwitches(ctx context.Context, tools []*pb.KnownTool) (*pb.ListToolsResponse, error) {
	if err := s.State.Refresh(ctx); err != nil {
		return nil, Status(err)
	}
	switches := s.State.Switches()
	applies := func(to *pb.Switch, t *pb.KnownTool) bool {
		return to.Tool == t.Tool && (to.Server == nil || *to.Server == t.Server)
	}
	for _, ofTool := range switches {
		for _, to := range ofTool {
			if !slices.ContainsFunc(tools, func(t *pb.KnownTool) bool { return applies(to, t) }) {
				tools = append(tools, &pb.KnownTool{Server: to.GetServer(), Tool: to.Tool})
			}
		}
	}
	for _, t := range tools {
		t.Switches = slices.DeleteFunc(slices.Clone(switches[t.Tool]), func(to *pb.Switch) bool { return !applies(to, t) })
		t.Enabled = t.Enabled || t.Policy == "listed"
		const nobody = "\x00" // has no switch of its own
		if to := switches.Find(state.Subject{Caller: nobody, Server: t.Server, Tool: t.Tool}, time.Now()); to != nil {
			t.Enabled = to.Enabled && t.Policy != "hidden"
		}
	}
	slices.SortFunc(tools, func(a, b *pb.KnownTool) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool))
	})
	return &pb.ListToolsResponse{Tools: tools}, nil
}

// SwitchTool sets a switch in the operator's name.
func (s *Service) SwitchTool(ctx context.Context, request *pb.SwitchToolRequest) (*pb.SwitchToolResponse, error) {
	operator, err := s.Require(ctx, Admin)
	if err != nil {
		return nil, err
	}
	if request.GetTool() == "" {
		return nil, status.Error(codes.InvalidArgument, "the switch names no tool")
	}
	to := &pb.Switch{Tool: request.Tool, Server: request.Server, Caller: request.Caller, Enabled: request.Enabled, Operator: operator}
	switch length, err := duration(request.GetDuration()); {
	case err != nil:
		return nil, err
	case length > 0:
		to.Until = timestamppb.New(time.Now().Add(length))
	}
	if err := s.State.Switch(ctx, to); err != nil {
		return nil, Status(err)
	}
	r := &pb.AuditRecord{Action: "disable", Caller: to.GetCaller(), Server: to.GetServer(), Tool: to.Tool}
	if to.Enabled {
		r.Action = "enable"
	}
	if to.Until != nil {
		r.Reason = "for " + request.GetDuration().AsDuration().String()
	}
	if err := s.Record(ctx, operator, r); err != nil {
		return nil, Status(err)
	}
	return &pb.SwitchToolResponse{Switch: to}, nil
}
