package admin

import (
	"context"

	"github.com/interlock/interlock/pdp/internal/source"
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
