package admin

import (
	"cmp"
	"context"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/amend"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const maxSuggestions = 10

// SuggestEdits looks only at the calls of the draft's source.
func (s *Service) SuggestEdits(ctx context.Context, request *pb.SuggestEditsRequest) (*pb.SuggestEditsResponse, error) {
	return onDraft(ctx, s, request.GetDraft(), s.replays, func(files *source.Files) (*pb.SuggestEditsResponse, error) {
		s.Flush(ctx)
		options, errOptions := s.options(ctx)
		stopped, errStopped := amend.FindStopped(ctx, s.Audit, request.GetSince().AsTime(), files.Source(), false)
		if err := cmp.Or(errOptions, errStopped, loads(files)); err != nil {
			return nil, Status(err)
		}
		draft, err := amend.OfDraft(files, options)
		if err != nil {
			return nil, invalid(err)
		}
		asks, suggestions, err := draft.Suggest(ctx, stopped.Calls, maxSuggestions)
		if err != nil {
			return nil, Status(err)
		}
		response := &pb.SuggestEditsResponse{Asks: int64(asks), Unjudged: int64(stopped.Unjudged)}
		for _, one := range suggestions {
			text, _, err := draft.With([]amend.Proposal{one.Proposal})
			if err != nil {
				return nil, invalid(err)
			}
			edit := &pb.SuggestEditsResponse_Edit{
				Key: one.Key, Entry: wire.UTF8(one.Entry), Caution: wire.UTF8(one.Caution), Passes: int64(len(one.Passes)),
				File: &pb.PolicyFile{Name: draft.Path, Text: wire.UTF8(text)},
			}
			for _, r := range one.Examples() {
				edit.Examples = append(edit.Examples, example(r, r.Reason))
			}
			response.Edits = append(response.Edits, edit)
		}
		return response, nil
	})
}
