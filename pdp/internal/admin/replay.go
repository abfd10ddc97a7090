package admin

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/abridge"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/replay"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	// A replay returns so many calls of each change, while there is room, and three in any case.
	firstExamples, leastExamples, exampleRoom = 100, 3, 5000
	// moreExamples is how many it returns of one change that is asked for.
	moreExamples = 1000
	exampleBytes = 300
)

// ReplayDraft leaves out the calls of other policies that share the state.
func (s *Service) ReplayDraft(ctx context.Context, request *pb.ReplayDraftRequest) (*pb.ReplayDraftResponse, error) {
	return onDraft(ctx, s, request.GetDraft(), s.replays, func(files *source.Files) (*pb.ReplayDraftResponse, error) {
		d, errBase := s.draftBase(ctx, request.GetDraft().GetSource())
		until := cmp.Or(request.GetUntil(), timestamppb.Now())
		run, errRun := s.runOver(ctx, request.GetDraft().GetSource(), request.GetSince(), until)
		if err := cmp.Or(errBase, errRun, loads(files)); err != nil {
			return nil, Status(err)
		}
		s.Flush(ctx)
		report := replayReport{request: request, examples: map[*replay.Group][]*pb.ReplayChange_Example{}}
		if err := compare(ctx, run, d, files, report.add); err != nil {
			return nil, Status(err)
		}
		response := report.response()
		response.InForce, response.Until = d.InForce(), until
		return response, nil
	})
}

// runOver returns a run, yet with no files, over the calls of a source between two times.
func (s *Service) runOver(ctx context.Context, name string, since, until *timestamppb.Timestamp) (replay.Run, error) {
	options, errOptions := s.options(ctx)
	revisions, errRevisions := s.State.Revisions(ctx, "", "")
	own := map[string]bool{}
	for _, r := range revisions {
		own[r.Id] = own[r.Id] || r.Source == name
	}
	wants := func(r *pb.AuditRecord) bool {
		isOwn, kept := own[r.Revision]
		return (isOwn || !kept) && !r.Time.AsTime().Before(since.AsTime()) && r.Time.AsTime().Before(until.AsTime())
	}
	return replay.Run{Log: s.Audit, Options: options, Wants: wants, Counts: wants, Progress: func(float64) {}}, cmp.Or(errOptions, errRevisions)
}

// compare visits each call with its outcome under the revision in force as the one before.
func compare(ctx context.Context, run replay.Run, d draftBase, draft *source.Files, visit func(replay.Result)) error {
	type inForce struct {
		replay.Outcome
		unjudged string
	}
	unlikeRecord := map[int64]inForce{}
	run.Files = d.inForce
	run.Visit = func(r replay.Result) {
		recordTells := r.Unjudged == "" && r.After == r.Before || r.Unjudged != "" && r.Record.Revision == d.InForce()
		if !recordTells {
			unlikeRecord[r.Record.Sequence] = inForce{r.After, r.Unjudged}
		}
	}
	if err := run.Do(ctx); err != nil {
		return err
	}
	run.Files = draft
	run.Visit = func(r replay.Result) {
		if now, ok := unlikeRecord[r.Record.Sequence]; ok {
			r.Before, r.Unjudged = now.Outcome, cmp.Or(r.Unjudged, now.unjudged)
		}
		visit(r)
	}
	return run.Do(ctx)
}

func loads(files *source.Files) error {
	if _, err := policy.Check(files); err != nil {
		return errDraft(err)
	}
	return nil
}

// A replayReport is a tally with the calls that a request wants of it.
type replayReport struct {
	replay.Tally
	request  *pb.ReplayDraftRequest
	examples map[*replay.Group][]*pb.ReplayChange_Example
	kept     int
}

func (r *replayReport) add(result replay.Result) {
	if g := r.Count(result); g != nil && r.wantsLastOf(g) {
		r.examples[g] = append(r.examples[g], example(result.Record, result.Reason))
		r.kept++
	}
}

func (r *replayReport) wantsLastOf(g *replay.Group) bool {
	if r.request.GetOnly() == nil {
		return g.Count <= leastExamples || g.Count <= firstExamples && r.kept < exampleRoom
	}
	return int64(g.Count) > r.request.GetSkip() && r.kept < moreExamples && r.shows(g)
}

func (r *replayReport) shows(g *replay.Group) bool {
	only := r.request.GetOnly()
	return only == nil || only.Tool == g.Tool && proto.Equal(only.Before, ruling(g.Before)) && proto.Equal(only.After, ruling(g.After))
}

func example(r *pb.AuditRecord, reason string) *pb.ReplayChange_Example {
	return &pb.ReplayChange_Example{Id: r.Id, Args: wire.UTF8(abridge.JSON(r.Args, exampleBytes)), Reason: wire.UTF8(abridge.Text(reason, exampleBytes))}
}

func ruling(o replay.Outcome) *pb.ReplayChange_Ruling {
	return &pb.ReplayChange_Ruling{Effect: o.Effect, Shadow: o.Shadow, Rule: o.Rule}
}

func (r *replayReport) response() *pb.ReplayDraftResponse {
	response := &pb.ReplayDraftResponse{Total: int64(r.Total), Changed: int64(r.Changed), Unjudged: map[string]int64{}}
	for cause, count := range r.Gaps {
		response.Unjudged[cause] = int64(count)
	}
	for _, g := range r.Groups() {
		if r.shows(g) {
			change := &pb.ReplayChange{Tool: g.Tool, Before: ruling(g.Before), After: ruling(g.After), Count: int64(g.Count), Examples: r.examples[g]}
			response.Changes = append(response.Changes, change)
		}
	}
	return response
}
