package admin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// RollBack acts in the operator's name.
func (s *Service) RollBack(ctx context.Context, request *pb.RollBackRequest) (*pb.RollBackResponse, error) {
	operator, err := s.require(ctx, Admin)
	if err != nil {
		return nil, err
	}
	if len(request.GetComment()) > maxComment {
		return nil, errLongComment
	}
	r, kept, err := s.State.Revision(ctx, request.GetSource(), request.GetId())
	if err != nil {
		return nil, Status(err)
	}
	if strings.HasPrefix(r.Source, "(") {
		return nil, status.Error(codes.FailedPrecondition, "the embedded policy is part of the program, and cannot be rolled back")
	}
	files, err := source.Decode(kept)
	if err != nil {
		return nil, Status(err)
	}
	if !s.isLive(r.Source) {
		_ = s.catchUp(ctx, r.Source) // the rollback stands in for files that are refused too
	}
	at, err := s.source(ctx, r.Source)
	if err != nil {
		return nil, err
	}
	if err := s.wouldLoad(ctx, at, files); err != nil {
		why := wire.UTF8(fmt.Sprintf("the revision %s would be refused, so nothing has changed: %v", r.Id, err))
		return nil, s.refuse(ctx, operator, status.Error(codes.FailedPrecondition, why))
	}
	r.InForce, r.Newest = true, r.Id == at.Revision
	response := &pb.RollBackResponse{Revision: r}
	held, err := at.held(ctx)
	if err != nil {
		response.Caveat = wire.UTF8(fmt.Sprintf("The source cannot be read from here (%v). If it has changed since it was last loaded, the next load ends this rollback.", err))
	}
	err = s.Act(ctx, operator, func(a state.Action) (*pb.AuditRecord, error) {
		note := &pb.RevisionNote{Action: "rollback", Operator: operator, Comment: maskedComment(request.GetComment())}
		record := &pb.AuditRecord{Action: "rollback", Revision: r.Id, Reason: strings.TrimSuffix(r.Source+": "+request.GetComment(), ": ")}
		return record, cmp.Or(a.RollBack(r.Source, r.Id, held), a.NoteRevision(r.Source, r.Id, note))
	})
	s.policyStatuses.stale()
	if err == nil && s.isLive(r.Source) {
		err = s.live.Reloader.ApplyRollback(context.WithoutCancel(ctx))
	}
	return response, Status(err)
}
