package replay

import (
	"cmp"
	"container/heap"
	"context"
	"errors"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Result is one recorded call under the new policy.
type Result struct {
	Record        *pb.AuditRecord
	Before, After Outcome
	Reason        string
	// Unjudged says why there is no After.
	Unjudged string
}

// A Run is one pass over an audit log. It changes nothing.
type Run struct {
	Log     *audit.Log
	Files   *source.Files
	Options point.Options
	// Wants chooses the calls to decide. Others spend and remember as they did.
	Wants func(*pb.AuditRecord) bool
	// Counts chooses, among those, the ones for Visit.
	Counts   func(*pb.AuditRecord) bool
	Visit    func(Result)
	Progress func(float64)
}

// window is how far a record may be from its place. Each process writes in batches of its
// own, so the log is only nearly in the order of the calls.
const window = 16_384

const progressStep = 0.001

// Do returns when the calls that are in the log now are done.
func (r Run) Do(ctx context.Context) (err error) {
	replayer, err := newReplayer(r.Files, r.Options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, replayer.point.Close()) }()
	var waiting queue
	resultNames := map[string]bool{}
	var taken, read, shown float64 // how many entries, from what part of the log
	drain := func(leave int) error {
		for len(waiting) > leave {
			e := heap.Pop(&waiting).(queued).Entry
			for _, write := range e.Evidence.Writes {
				resultNames[write.Name] = resultNames[write.Name] || e.Record.Stage != "tool"
			}
			call := &recordedCall{entry: e, request: RequestOf(e), resultNames: resultNames}
			d, unjudged, err := replayer.decide(ctx, call, e.Record.Stage == "tool" && r.Wants(e.Record))
			if err = errors.Join(err, ctx.Err()); err != nil {
				return err
			}
			if done := read * (1 - float64(len(waiting))/taken); done >= shown+progressStep {
				shown = done
				r.Progress(done)
			}
			switch {
			case !r.Counts(e.Record):
			case d != nil:
				r.Visit(Result{Record: e.Record, Before: recorded(e.Record), After: decided(d), Reason: cmp.Or(d.Shadow, d).Reason})
			case unjudged != "":
				r.Visit(Result{Record: e.Record, Before: recorded(e.Record), Unjudged: unjudged})
			}
		}
		return nil
	}
	err = r.Log.Decisions(ctx, func(e audit.Entry) error {
		heap.Push(&waiting, queued{Entry: e, moment: moment(e)})
		taken++
		return drain(window)
	}, func(part float64) { read = part })
	if err != nil {
		return err
	}
	defer r.Progress(1)
	return drain(0)
}
