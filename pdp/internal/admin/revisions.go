package admin

import (
	"context"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ListRevisions leaves out their files. It first takes in what has changed while no process ran.
func (s *Service) ListRevisions(ctx context.Context, request *pb.ListRevisionsRequest) (*pb.ListRevisionsResponse, error) {
	if _, err := s.require(ctx, Viewer); err != nil {
		return nil, err
	}
	known, err := s.State.Revisions(ctx, request.GetSource(), "")
	if err != nil {
		return nil, Status(err)
	}
	for _, r := range known {
		if r.Newest && !s.isLive(r.Source) {
			_ = s.catchUp(ctx, r.Source) // files that are refused change nothing
		}
	}
	revisions, err := s.State.Revisions(ctx, request.GetSource(), "")
	if err == nil {
		err = s.State.AddNotes(ctx, revisions)
	}
	return &pb.ListRevisionsResponse{Revisions: revisions}, Status(err)
}

// maskedComment returns one as the audit log would hold it.
func maskedComment(comment string) string {
	return audit.Masked(&pb.AuditRecord{Reason: comment}).Reason
}

// GetRevision returns one, with its files.
func (s *Service) GetRevision(ctx context.Context, request *pb.GetRevisionRequest) (*pb.GetRevisionResponse, error) {
	if _, err := s.require(ctx, Viewer); err != nil {
		return nil, err
	}
	r, kept, err := s.State.Revision(ctx, request.GetSource(), request.GetId())
	if err != nil {
		return nil, Status(err)
	}
	files, err := source.Decode(kept)
	if err != nil {
		return nil, Status(err)
	}
	response := &pb.GetRevisionResponse{Revision: r}
	for _, f := range files.Texts() {
		response.Files = append(response.Files, &pb.PolicyFile{Name: f.Name, Text: f.Text})
	}
	return response, nil
}
