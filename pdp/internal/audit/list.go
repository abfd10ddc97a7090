package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const pollTime = 100 * time.Millisecond

// List sends the records that a request chooses, oldest first, each with the cursor after it. If the
// request has a cursor, a response may also have no record, and only say how many were missed.
func (l *Log) List(ctx context.Context, request *pb.ListAuditRequest, send func(*pb.ListAuditResponse) error) error {
	at, err := l.startOf(ctx, request)
	if err != nil {
		return err
	}
	resumes := at.sequence != 0
	var missed int64
	respond := func(r *pb.AuditRecord) error {
		response := &pb.ListAuditResponse{Record: r, Cursor: at.String(), Missed: missed}
		missed = 0
		return send(response)
	}
	where, args := conditions(l.db.Reader, request)
	s := scan{where: where, args: args, outcomes: true, missed: &missed}
	if !request.GetAll() && request.GetKind() == "" && !resumes {
		s.where += " AND kind != 'outcome'"
	}
	for first := true; ; first, s.where = false, where {
		if s.from, err = chains(ctx, l.db.Reader); err != nil {
			return err
		}
		if removed := at.narrow(s.from); resumes || !first {
			missed += removed
		}
		if first && request.GetLast() > 0 {
			if err := l.keepLast(ctx, s, request.GetLast()); err != nil {
				return err
			}
		}
		at.chains = s.from // the scan moves their starts
		for w, err := range s.rows(ctx, l.db.Reader) {
			if err != nil {
				return err
			}
			r := w.record(w.own)
			r.Outcome = cmp.Or(r.Outcome, w.outcome)
			at.sequence, at.hash = w.sequence(), shortHash(w.own)
			if err := respond(r); err != nil {
				return err
			}
		}
		if resumes && missed > 0 {
			if err := respond(nil); err != nil {
				return err
			}
		}
		if !request.GetFollow() {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollTime):
		}
	}
}

// keepLast narrows a scan to so many of its newest records.
func (l *Log) keepLast(ctx context.Context, s scan, n int32) error {
	back := scan{from: slices.Clone(s.from), where: s.where, args: s.args, backward: true}
	for _, err := range back.rows(ctx, l.db.Reader) {
		if err != nil {
			return err
		}
		n--
		if n == 0 {
			break
		}
	}
	for i := range s.from {
		s.from[i].start = back.from[i].head
	}
	return nil
}

func conditions(q database.Conn, request *pb.ListAuditRequest) (where string, args []any) {
	where = "true"
	add := func(test string, wanted any) {
		args = append(args, wanted)
		where += " AND " + fmt.Sprintf(test, len(args))
	}
	for _, one := range [][2]string{
		{"id = $%d", request.GetId()}, {"caller = $%d", request.GetCaller()}, {"session = $%d", request.GetSession()},
		{"server = $%d", request.GetServer()}, {"tool = $%d", request.GetTool()}, {"effect = $%d", request.GetEffect()}, {"kind = $%d", request.GetKind()},
		{q.Either("instr", "strpos") + "('\n' || rules || '\n', '\n' || $%d || '\n') > 0", request.GetRule()},
	} {
		if one[1] != "" {
			add(one[0], one[1])
		}
	}
	if request.GetSince() != nil {
		add("time >= $%d", request.GetSince().AsTime().UnixNano())
	}
	if !request.GetAll() && request.GetId() == "" {
		where += " AND NOT (kind = 'decision' AND stage = 'output' AND effect = 'allow' AND findings = '' AND shadow IN ('', 'allow'))"
	}
	return where, args
}
