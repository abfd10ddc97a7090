package admin

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/grpc"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ListToolChanges reads one change at a time, since each can be large.
func (s *Service) ListToolChanges(request *pb.ListToolChangesRequest, stream grpc.ServerStreamingServer[pb.ListToolChangesResponse]) error {
	ctx := stream.Context()
	if _, err := s.require(ctx, Viewer); err != nil {
		return err
	}
	name, err := s.namer(ctx)
	if err != nil {
		return Status(err)
	}
	ids, err := s.State.ChangeIDs(ctx, request.GetAll())
	for _, id := range ids {
		change, err := s.State.Change(ctx, id)
		if err == nil {
			name(change)
			err = stream.Send(&pb.ListToolChangesResponse{Change: change})
		}
		if err != nil && !errors.Is(err, state.ErrNoChange) { // it may just have been accepted
			return Status(err)
		}
	}
	return Status(err)
}

// AcceptToolChange accepts in the operator's name.
func (s *Service) AcceptToolChange(ctx context.Context, request *pb.AcceptToolChangeRequest) (*pb.AcceptToolChangeResponse, error) {
	operator, err := s.require(ctx, Admin)
	if err != nil {
		return nil, err
	}
	name, err := s.namer(ctx)
	if err != nil {
		return nil, Status(err)
	}
	var change *pb.ToolChange
	err = s.Act(ctx, operator, func(a state.Action) (_ *pb.AuditRecord, err error) {
		if change, err = a.Accept(request.GetId()); err != nil {
			return nil, err
		}
		name(change)
		return &pb.AuditRecord{Action: "accept", Server: change.Server, Tool: change.Tool, Reason: "the change " + change.Id}, nil
	})
	if err != nil {
		return nil, Status(err)
	}
	return &pb.AcceptToolChangeResponse{Change: change}, nil
}

// namer returns what gives a change the derived name of its server, since pins go by the origin alone.
func (s *Service) namer(ctx context.Context) (func(*pb.ToolChange), error) {
	tools, err := s.State.Tools(ctx)
	return func(c *pb.ToolChange) {
		if c.Origin == "" {
			return
		}
		c.Server = servername.Of(&pb.FilterToolsRequest{Origin: c.Origin})
		if i := slices.IndexFunc(tools, func(t *pb.KnownTool) bool { return isNameOf(t.Server, c.Origin) }); i >= 0 {
			c.Server = tools[i].Server
		}
	}, err
}
