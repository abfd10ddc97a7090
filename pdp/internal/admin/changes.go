package admin

import (
	"context"
	"errors"

	"google.golang.org/grpc"

	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ListToolChanges reads one change at a time, since each can be large.
func (s *Service) ListToolChanges(request *pb.ListToolChangesRequest, stream grpc.ServerStreamingServer[pb.ListToolChangesResponse]) error {
	ctx := stream.Context()
	if _, err := s.Require(ctx, Viewer); err != nil {
		return err
	}
	ids, err := s.State.ChangeIDs(ctx, request.GetAll())
	for _, id := range ids {
		change, err := s.State.Change(ctx, id)
		if err == nil {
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
	operator, err := s.Require(ctx, Admin)
	if err != nil {
		return nil, err
	}
	change, err := s.State.Accept(ctx, request.GetId())
	if err == nil {
		err = s.Record(ctx, operator, &pb.AuditRecord{Action: "accept", Server: change.Server, Tool: change.Tool, Reason: "the change " + change.Id})
	}
	if err != nil {
		return nil, Status(err)
	}
	return &pb.AcceptToolChangeResponse{Change: change}, nil
}
