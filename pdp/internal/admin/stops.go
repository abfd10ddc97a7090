package admin

import (
	"context"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/internal/switches"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Stop returns once each process that shares a folder would see the stop at its next call.
func (s *Service) Stop(ctx context.Context, request *pb.StopRequest) (*pb.StopResponse, error) {
	operator, err := s.require(ctx, Admin)
	if err != nil {
		return nil, err
	}
	if len(request.GetComment()) > maxComment {
		return nil, errLongComment
	}
	if err := switches.CheckGlob(request.GetServer()); err != nil {
		return nil, invalid(err)
	}
	stop := &pb.Stop{Caller: request.Caller, Session: request.Session, Server: request.Server, Operator: operator, Comment: request.Comment}
	var withdrawn int
	err = s.Act(ctx, operator, func(a state.Action) (_ *pb.AuditRecord, err error) {
		withdrawn, err = a.Stop(stop)
		return stopRecord("stop", stop), err
	})
	if err != nil {
		return nil, Status(err)
	}
	s.State.AwaitSeen()
	return &pb.StopResponse{Stop: stop, Withdrawn: int32(withdrawn), Caveat: s.stopCaveat(ctx, stop)}, nil
}

func stopRecord(action string, stop *pb.Stop) *pb.AuditRecord {
	reason := strings.TrimSuffix(switches.DescribeStop(stop)+": "+stop.Comment, ": ")
	return &pb.AuditRecord{Action: action, Caller: stop.GetCaller(), Session: stop.GetSession(), Server: stop.GetServer(), Reason: reason}
}

// Resume lifts one stop, or all.
func (s *Service) Resume(ctx context.Context, request *pb.ResumeRequest) (*pb.ResumeResponse, error) {
	operator, err := s.require(ctx, Admin)
	if err != nil {
		return nil, err
	}
	stop := &pb.Stop{Caller: request.Caller, Session: request.Session, Server: request.Server}
	record := stopRecord("resume", stop)
	if request.GetAll() && proto.Size(stop) > 0 {
		return nil, status.Error(codes.InvalidArgument, "all stops have no caller, session or server")
	}
	if request.GetAll() {
		stop, record.Reason = nil, "all stops"
	}
	if err := s.Act(ctx, operator, func(a state.Action) (*pb.AuditRecord, error) { return record, a.Resume(stop) }); err != nil {
		return nil, Status(err)
	}
	return &pb.ResumeResponse{Remaining: s.State.Switches().Stops}, nil
}
