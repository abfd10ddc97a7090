package admin

import (
	"context"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/pdp/internal/policy"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ListRevisions leaves out their files.
func (s *Service) ListRevisions(ctx context.Context, request *pb.ListRevisionsRequest) (*pb.ListRevisionsResponse, error) {
	if _, err := s.Require(ctx, Viewer); err != nil {
		return nil, err
	}
	revisions, err := s.State.Revisions(ctx, request.GetSource(), "")
	return &pb.ListRevisionsResponse{Revisions: revisions}, Status(err)
}

// GetRevision returns one, with its files.
func (s *Service) GetRevision(ctx context.Context, request *pb.GetRevisionRequest) (*pb.GetRevisionResponse, error) {
	if _, err := s.Require(ctx, Viewer); err != nil {
		return nil, err
	}
	r, kept, err := s.State.Revision(ctx, request.GetSource(), request.GetId())
	if err != nil {
		return nil, Status(err)
	}
	files, err := policy.Decode(kept)
	if err != nil {
		return nil, Status(err)
	}
	response := &pb.GetRevisionResponse{Revision: r}
	for _, f := range files.Texts() {
		response.Files = append(response.Files, &pb.PolicyFile{Name: f.Name, Text: f.Text})
	}
	return response, nil
}

// RollBack acts in the operator's name.
func (s *Service) RollBack(ctx context.Context, request *pb.RollBackRequest) (*pb.RollBackResponse, error) {
	operator, err := s.Require(ctx, Admin)
	if err != nil {
		return nil, err
	}
	r, _, err := s.State.Revision(ctx, request.GetSource(), request.GetId())
	if err == nil && strings.HasPrefix(r.Source, "(") {
		err = status.Error(codes.FailedPrecondition, "the embedded policy is part of the program, and cannot be rolled back")
	}
	if err == nil {
		err = s.State.RollBack(ctx, r)
	}
	if err != nil {
		return nil, Status(err)
	}
	r.InForce = true
	return &pb.RollBackResponse{Revision: r}, Status(s.Record(ctx, operator, &pb.AuditRecord{Action: "rollback", Revision: r.Id, Reason: r.Source}))
}
