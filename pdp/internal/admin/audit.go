package admin

import (
	"context"
	"errors"

	"google.golang.org/grpc"

	"github.com/interlock/interlock/pdp/internal/audit"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ListAudit first writes what this process has queued, if it can.
func (s *Service) ListAudit(request *pb.ListAuditRequest, stream grpc.ServerStreamingServer[pb.ListAuditResponse]) error {
	if _, err := s.require(stream.Context(), Viewer); err != nil {
		return err
	}
	if err := audit.CheckKind(request.GetKind()); err != nil {
		return invalid(err)
	}
	_ = s.FlushAll(stream.Context()) // a log that is full can still be read
	err := s.Audit.List(stream.Context(), request, stream.Send)
	if errors.Is(err, audit.ErrCursor) {
		return invalid(err)
	}
	return Status(err)
}

// VerifyAudit checks the chain.
func (s *Service) VerifyAudit(ctx context.Context, request *pb.VerifyAuditRequest) (*pb.VerifyAuditResponse, error) {
	if _, err := s.require(ctx, Viewer); err != nil {
		return nil, err
	}
	s.Flush(ctx)
	response, err := s.Audit.Verify(ctx, request.GetHash())
	return response, Status(err)
}
