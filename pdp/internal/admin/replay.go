package admin

import (
	"cmp"
	"context"

	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/replay"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ReplayDraft leaves out the calls of other policies that share the state.
func (s *Service) ReplayDraft(ctx context.Context, request *pb.ReplayDraftRequest) (*pb.ReplayDraftResponse, error) {
	return onDraft(ctx, s, request.GetDraft(), s.replays, func(files *source.Files) (*pb.ReplayDraftResponse, error) {
		options, errOptions := s.options(ctx)
		revisions, errRevisions := s.State.Revisions(ctx, "", "")
		if err := cmp.Or(errOptions, errRevisions, loads(files)); err != nil {
			return nil, Status(err)
		}
		own := map[string]bool{}
		for _, r := range revisions {
			own[r.Id] = own[r.Id] || r.Source == request.GetDraft().GetSource()
		}
		wants := func(r *pb.AuditRecord) bool {
			isOwn, kept := own[r.Revision]
			return (isOwn || !kept) && !r.Time.AsTime().Before(request.GetSince().AsTime())
		}
		s.Flush(ctx)
		var t replay.Tally
		run := replay.Run{Log: s.Audit, Files: files, Options: options, Wants: wants, Counts: wants, Visit: t.Add, Progress: func(float64) {}}
		if err := run.Do(ctx); err != nil {
			return nil, Status(err)
		}
		return replayed(&t), nil
	})
}

func loads(files *source.Files) error {
	if _, err := policy.Check(files); err != nil {
		return errDraft(err)
	}
	return nil
}

func replayed(t *replay.Tally) *pb.ReplayDraftResponse {
	response := &pb.ReplayDraftResponse{Total: int64(t.Total), Changed: int64(t.Changed), Unjudged: map[string]int64{}}
	for cause, count := range t.Gaps {
		response.Unjudged[cause] = int64(count)
	}
	ruling := func(o replay.Outcome) *pb.ReplayChange_Ruling {
		return &pb.ReplayChange_Ruling{Effect: o.Effect, Shadow: o.Shadow, Rule: o.Rule}
	}
	for _, g := range t.Groups() {
		change := &pb.ReplayChange{Tool: g.Tool, Before: ruling(g.Before), After: ruling(g.After), Count: int64(g.Count)}
		for _, e := range g.Examples {
			change.Examples = append(change.Examples, &pb.ReplayChange_Example{Id: e.Record.Id, Args: e.Record.Args, Reason: e.Reason})
		}
		response.Changes = append(response.Changes, change)
	}
	return response
}
