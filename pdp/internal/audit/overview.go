package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// recent returns the tallies of the steps that cover a window up to now, and the first one's slot.
func (l *Log) recent(ctx context.Context, s step, window time.Duration, now time.Time) (first slot, _ []*tally, _ error) {
	n, last := int64((window+s.length-1)/s.length), s.slot(now.Unix())
	first = slot{last.length, last.start - (n-1)*last.length}
	var kept map[slot]*tally
	err := l.db.View(ctx, func(q database.Conn) (err error) {
		if kept, err = readTallies(ctx, q, "step = $1 AND start >= $2 AND start <= $3", first.length, first.start, last.start); err != nil {
			return err
		}
		all, err := chains(ctx, q)
		for i := 0; i < len(all) && err == nil; i++ {
			var samples []sample
			samples, err = untallied(ctx, q, all[i].head)
			for at, t := range sumUp(samples) {
				tallyIn(kept, at).merge(t)
			}
		}
		return err
	})
	tallies := make([]*tally, n)
	for i := range n {
		tallies[i] = cmp.Or(kept[slot{first.length, first.start + i*first.length}], new(tally))
	}
	return first, tallies, err
}

// Overview sums up a window of more than 0 and at most [MaxWindow]. It counts no marks.
func (l *Log) Overview(ctx context.Context, window time.Duration, now time.Time) (*pb.GetOverviewResponse, error) {
	s := steps[slices.IndexFunc(steps[:], func(s step) bool { return window <= s.window })]
	first, tallies, err := l.recent(ctx, s, window, now)
	if err != nil {
		return nil, err
	}
	o := &pb.GetOverviewResponse{Start: timestamppb.New(time.Unix(first.start, 0)), Step: durationpb.New(s.length), Gates: map[string]*pb.Counts{}}
	sum := newTally()
	for _, t := range tallies {
		o.Steps = append(o.Steps, t.Gates["tool"].message())
		sum.merge(t)
	}
	for stage, c := range sum.Gates {
		o.Gates[stage] = c.message()
	}
	for rule, n := range sum.Rules {
		o.Rules = append(o.Rules, &pb.RuleBlocks{Rule: rule, Blocks: n})
	}
	slices.SortFunc(o.Rules, func(a, b *pb.RuleBlocks) int {
		return cmp.Or(cmp.Compare(b.Blocks, a.Blocks), cmp.Compare(a.Rule, b.Rule))
	})
	o.P50, o.P90, o.P99 = sum.percentile(50), sum.percentile(90), sum.percentile(99)
	return o, nil
}

// percentile is nil with no decision.
func (t *tally) percentile(p int64) *durationpb.Duration {
	var all, below int64
	for _, n := range t.Latency {
		all += n
	}
	for _, bin := range slices.Sorted(maps.Keys(t.Latency)) {
		below += t.Latency[bin]
		if 100*below >= p*all {
			return durationpb.New(middleOf(bin))
		}
	}
	return nil
}

// Called returns the tools that were called in the last 24 hours, with their counts, and the start of those hours.
func (l *Log) Called(ctx context.Context, now time.Time) (tools []*pb.KnownTool, since time.Time, _ error) {
	first, tallies, err := l.recent(ctx, steps[1], 24*time.Hour, now)
	sums, revisions := map[string]counts{}, map[string]string{}
	for _, t := range tallies {
		for key, c := range t.Tools {
			sums[key] = sums[key].plus(c)
			revisions[key] = t.Revisions[key]
		}
	}
	for key, c := range sums {
		server, tool := splitToolKey(key)
		tools = append(tools, &pb.KnownTool{Server: server, Tool: tool, Counts: c.message(), Revision: revisions[key]})
	}
	return tools, time.Unix(first.start, 0), err
}
