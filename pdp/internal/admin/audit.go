package admin

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/audit"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ListAudit first writes what this process has queued, if it can.
func (s *Service) ListAudit(request *pb.ListAuditRequest, stream grpc.ServerStreamingServer[pb.ListAuditResponse]) error {
	if _, err := s.Require(stream.Context(), Viewer); err != nil {
		return err
	}
	_ = s.Audit.Flush(stream.Context()) // a log that is full can still be read
	return Status(s.Audit.List(stream.Context(), request, func(r *pb.AuditRecord) error {
		return stream.Send(&pb.ListAuditResponse{Record: r})
	}))
}

// VerifyAudit checks the chain.
func (s *Service) VerifyAudit(ctx context.Context, request *pb.VerifyAuditRequest) (*pb.VerifyAuditResponse, error) {
	if _, err := s.Require(ctx, Viewer); err != nil {
		return nil, err
	}
	response, err := s.Audit.Verify(ctx, request.GetHash())
	return response, Status(err)
}

// Record puts an action that has been taken in the log, durably.
func (s *Service) Record(ctx context.Context, operator string, r *pb.AuditRecord) error {
	now := time.Now()
	r.Kind, r.Id, r.Time, r.Approvers = audit.Admin, wire.NewID(now), timestamppb.New(now), []string{operator}
	if err := s.Audit.Add(context.WithoutCancel(ctx), audit.Entry{Record: r}, true); err != nil {
		return fmt.Errorf("that was done, but is not on record: %w", err)
	}
	return nil
}
