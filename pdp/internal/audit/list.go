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

// List sends the records that a request chooses, oldest first.
func (l *Log) List(ctx context.Context, request *pb.ListAuditRequest, send func(*pb.AuditRecord) error) error {
	where, args := conditions(l.db.Reader, request)
	s := scan{where: where, args: args, outcomes: true}
	if !request.GetAll() && request.GetKind() == "" {
		s.where += " AND kind != 'outcome'"
	}
	done := map[int64]int64{} // by chain
	for first := true; ; first, s.where = false, where {
		var err error
		if s.from, err = chains(ctx, l.db.Reader); err != nil {
			return err
		}
		for i, c := range s.from {
			s.from[i].start, done[c.number()] = max(c.start, done[c.number()]), c.head
		}
		if first && request.GetLast() > 0 {
			if err := l.keepLast(ctx, s, request.GetLast()); err != nil {
				return err
			}
		}
		for w, err := range s.rows(ctx, l.db.Reader) {
			if err != nil {
				return err
			}
			r := w.record(w.own)
			r.Outcome = cmp.Or(r.Outcome, w.outcome)
			if err := send(r); err != nil {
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
