package server

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/point"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Service answers the decision API, as the proto file describes it.
type Service struct {
	pb.UnimplementedDecisionServiceServer
	Point *point.Point
	// serving ends the watches and the holds, which would otherwise hold up a graceful stop.
	serving context.Context
}

// Decide judges one call.
func (s Service) Decide(ctx context.Context, request *pb.DecideRequest) (*pb.DecideResponse, error) {
	return s.Point.Current().Serve(ctx, request), nil
}

// DecideStream judges calls in order.
func (s Service) DecideStream(stream grpc.BidiStreamingServer[pb.DecideRequest, pb.DecideResponse]) error {
	decide, err := s.deciderOf(stream.Context())
	if err != nil {
		return err
	}
	for {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := stream.Send(decide(request)); err != nil {
			return err
		}
	}
}

// deciderOf gives each call of a stream the time that its client has asked for.
func (s Service) deciderOf(stream context.Context) (func(*pb.DecideRequest) *pb.DecideResponse, error) {
	header := metadata.ValueFromIncomingContext(stream, wire.PatienceHeader)
	if header == nil {
		return func(request *pb.DecideRequest) *pb.DecideResponse { return s.Point.Current().Serve(stream, request) }, nil
	}
	patience, err := time.ParseDuration(header[0])
	if err != nil || patience <= 0 {
		return nil, status.Errorf(codes.InvalidArgument, "%s must be a time such as 2.5s", wire.PatienceHeader)
	}
	return func(request *pb.DecideRequest) *pb.DecideResponse {
		ctx, cancel := context.WithTimeout(stream, patience)
		defer cancel()
		return s.Point.Current().Serve(ctx, request)
	}, nil
}

// FilterTools says which tools to list.
func (s Service) FilterTools(ctx context.Context, request *pb.FilterToolsRequest) (*pb.FilterToolsResponse, error) {
	response, err := s.Point.Current().Catalog.FilterTools(ctx, request)
	return response, admin.Status(err)
}

// WatchTools reports changes to that.
func (s Service) WatchTools(_ *pb.WatchToolsRequest, stream grpc.ServerStreamingServer[pb.WatchToolsResponse]) error {
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(s.serving, cancel)()
	err := s.serving.Err()
	if err == nil {
		err = s.Point.WatchTools(ctx, func() error {
			return stream.Send(&pb.WatchToolsResponse{Revision: s.Point.Current().ID()})
		})
	}
	if s.serving.Err() != nil {
		err = gate.ErrStopping
	}
	return admin.Status(err)
}

// AwaitApproval holds a call.
func (s Service) AwaitApproval(ctx context.Context, request *pb.AwaitApprovalRequest) (*pb.AwaitApprovalResponse, error) {
	if request.GetCall() == nil {
		return nil, status.Error(codes.InvalidArgument, "the request needs the call, to decide it again")
	}
	decision, err := s.Point.Current().Await(ctx, gate.Wait{Approval: request.GetApprovalId(), Call: request.GetCall(), Limit: timeLeft(ctx), Serving: s.serving})
	if err != nil {
		return nil, admin.Status(err)
	}
	return &pb.AwaitApprovalResponse{Decision: decision}, nil
}

// timeLeft limits a wait that gRPC has moved here from a lost replica. Its deadline was
// set for one hold, so a whole new one would run into it and withdraw the approval.
func timeLeft(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok || metadata.ValueFromIncomingContext(ctx, "grpc-previous-rpc-attempts") == nil {
		return 0
	}
	left := time.Until(deadline)
	return max(left-time.Second, left/2)
}

// AnswerPrompt takes the answer of the client's user.
func (s Service) AnswerPrompt(ctx context.Context, request *pb.AnswerPromptRequest) (*pb.AnswerPromptResponse, error) {
	if err := s.Point.AnswerPrompt(ctx, request); err != nil {
		return nil, admin.Status(err)
	}
	return new(pb.AnswerPromptResponse), nil
}

// ReportOutcome records how a call ended.
func (s Service) ReportOutcome(ctx context.Context, request *pb.ReportOutcomeRequest) (*pb.ReportOutcomeResponse, error) {
	switch err := s.Point.Current().Report(ctx, request.GetDecisionId(), request.GetOutcome()); {
	case errors.Is(err, gate.ErrOutcome):
		return nil, status.Error(codes.InvalidArgument, err.Error())
	case err != nil:
		return nil, admin.Status(err)
	}
	return new(pb.ReportOutcomeResponse), nil
}
