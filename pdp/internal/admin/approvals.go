package admin

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ListApprovals reads one approval at a time, since each can be large.
func (s *Service) ListApprovals(request *pb.ListApprovalsRequest, stream grpc.ServerStreamingServer[pb.ListApprovalsResponse]) error {
	ctx := stream.Context()
	operator, err := s.requireOperator(ctx, Viewer)
	if err != nil {
		return err
	}
	send := func(ids []string) error {
		for _, id := range ids {
			if request.GetId() != "" && id != request.GetId() {
				continue
			}
			a, err := s.State.Approval(ctx, id)
			if err == nil {
				err = stream.Send(&pb.ListApprovalsResponse{Approval: a, Standing: s.standingOf(ctx, a, operator)})
			}
			if err != nil && (request.GetId() != "" || !errors.Is(err, state.ErrNoApproval)) { // it may just have been swept
				return err
			}
		}
		return nil
	}
	list := func() (err error) {
		ids := []string{request.GetId()}
		if request.GetId() == "" {
			if ids, err = s.State.ApprovalIDs(ctx, request.GetAll()); err != nil {
				return err
			}
		}
		return send(ids)
	}
	if request.GetWatch() {
		return Status(s.State.WatchApprovals(ctx, list, send))
	}
	return Status(list())
}

// maxComment is the most bytes in what an operator writes.
const maxComment = 2000

// errLongComment refuses more.
var errLongComment = status.Errorf(codes.InvalidArgument, "the comment is longer than %d bytes", maxComment)

// AnswerApproval answers in the operator's name.
func (s *Service) AnswerApproval(ctx context.Context, request *pb.AnswerApprovalRequest) (*pb.AnswerApprovalResponse, error) {
	operator, err := s.requireOperator(ctx, Approver)
	if err != nil {
		return nil, err
	}
	grant, err := duration(request.GetGrant())
	switch {
	case err != nil:
		return nil, err
	case grant > 0 && !request.GetApprove():
		return nil, status.Error(codes.InvalidArgument, "a denial cannot come with a grant")
	case len(request.GetComment()) > maxComment:
		return nil, errLongComment
	}
	a, err := s.Answer(ctx, state.Answer{
		ID: request.GetId(), Operator: operator.Name, Groups: operator.Groups, Approve: request.GetApprove(), Comment: request.GetComment(), Grant: grant,
	})
	if err != nil {
		return nil, Status(err)
	}
	return &pb.AnswerApprovalResponse{Approval: a, Standing: s.standingOf(ctx, a, operator)}, nil
}

// duration returns 0 for one that is absent.
func duration(d *durationpb.Duration) (time.Duration, error) {
	const year = 366 * 24 * time.Hour
	if d != nil && (d.AsDuration() <= 0 || d.AsDuration() > year) {
		return 0, status.Errorf(codes.InvalidArgument, "the time must be above 0 and at most a year, not %v", d.AsDuration())
	}
	return d.AsDuration(), nil
}
