package admin

import (
	"cmp"
	"context"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/replay"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ExplainDecision returns the record even if its call cannot be decided again.
func (s *Service) ExplainDecision(ctx context.Context, request *pb.ExplainDecisionRequest) (*pb.ExplainDecisionResponse, error) {
	if _, err := s.require(ctx, Viewer); err != nil {
		return nil, err
	}
	s.Flush(ctx)
	record, entry, errRecord := s.Audit.Decision(ctx, request.GetId())
	outcome, errOutcome := s.Audit.Outcome(ctx, request.GetId())
	mark, errMark := s.State.Mark(ctx, request.GetId())
	options, errOptions := s.options(ctx)
	if err := cmp.Or(errRecord, errOutcome, errMark, errOptions); err != nil {
		return nil, Status(err)
	}
	record.Outcome = outcome
	done, err := turn(ctx, s.loads)
	if err != nil {
		return nil, err
	}
	defer done()
	x, err := replay.Explainer{Options: options, Offline: true}.AsRecorded(ctx, record, entry, func() (*source.Files, error) {
		return replay.FilesOf(ctx, s.State, entry)
	})
	if err != nil {
		x = replay.Unexplained(record, entry, err)
	}
	response := &pb.ExplainDecisionResponse{Record: record, Explanation: explanation(x), Mark: mark}
	if replay.CallOf(entry) != nil {
		response.Source = wire.UTF8(entry.Evidence.Source)
	}
	return response, nil
}

func explanation(x *replay.Explanation) *pb.Explanation {
	d := x.Decision
	would := cmp.Or(d.GetShadow(), d)
	out := &pb.Explanation{
		Effect: d.GetEffect(), Shadow: d.GetShadow().GetEffect(), Rules: would.GetRules(), Reason: would.GetReason(),
		Rewritten: d.GetArgsJson() + d.GetResultJson() + d.GetText(), Fired: x.Fired, InputJson: wire.UTF8(string(x.Input)),
	}
	for _, f := range out.Fired {
		f.Setting = wire.UTF8(f.Setting)
		f.Rule, f.Reason, f.Place, f.SetAt = wire.UTF8(f.Rule), wire.UTF8(f.Reason), wire.UTF8(f.Place), wire.UTF8(f.SetAt)
	}
	for _, caveat := range x.Caveats {
		out.Caveats = append(out.Caveats, wire.UTF8(caveat))
	}
	return out
}
