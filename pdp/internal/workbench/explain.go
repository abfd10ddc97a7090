package workbench

import (
	"cmp"
	"context"

	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/explain"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ExplainDecision returns the record even if its call cannot be decided again.
func (s *Service) ExplainDecision(ctx context.Context, request *pb.ExplainDecisionRequest) (*pb.ExplainDecisionResponse, error) {
	if _, err := s.Require(ctx, admin.Viewer); err != nil {
		return nil, err
	}
	s.Settle(ctx)
	record, entry, errRecord := s.Audit.Decision(ctx, request.GetId())
	outcome, errOutcome := s.Audit.Outcome(ctx, request.GetId())
	mark, errMark := s.State.Mark(ctx, request.GetId())
	options, errOptions := s.options(ctx)
	if err := cmp.Or(errRecord, errOutcome, errMark, errOptions); err != nil {
		return nil, admin.Status(err)
	}
	record.Outcome = outcome
	done, err := turn(ctx, s.loads)
	if err != nil {
		return nil, err
	}
	defer done()
	x, err := explain.Explainer{Options: options, Offline: true}.Recorded(ctx, entry, func() (*source.Files, error) {
		return keptFiles(ctx, s.Service, entry.Evidence.Source, entry.Record.Revision)
	})
	if err != nil {
		x = &explain.Explanation{Caveats: []string{"The call cannot be decided again: " + err.Error()}}
	}
	return &pb.ExplainDecisionResponse{Record: record, Explanation: explanation(x), Mark: mark}, nil
}

func explanation(x *explain.Explanation) *pb.Explanation {
	d := x.Decision
	would := cmp.Or(d.GetShadow(), d)
	out := &pb.Explanation{
		Effect: d.GetEffect(), Shadow: d.GetShadow().GetEffect(), Rules: would.GetRules(), Reason: would.GetReason(),
		Rewritten: d.GetArgsJson() + d.GetResultJson() + d.GetText(), Fired: x.Fired, InputJson: valid(string(x.Input)),
	}
	for _, f := range out.Fired {
		f.Rule, f.Reason, f.Place, f.SetAt = valid(f.Rule), valid(f.Reason), valid(f.Place), valid(f.SetAt)
	}
	for _, caveat := range x.Caveats {
		out.Caveats = append(out.Caveats, valid(caveat))
	}
	return out
}
