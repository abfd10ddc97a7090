package audit

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A query for a page at a time keeps a slow reader from holding the log's file open.
const (
	pageSize = 500
	pollTime = 100 * time.Millisecond
)

// List sends the records that a request chooses, oldest first.
func (l *Log) List(ctx context.Context, request *pb.ListAuditRequest, send func(*pb.AuditRecord) error) error {
	where, args := conditions(request)
	shown := where
	if !request.GetAll() && request.GetKind() == "" {
		shown += " AND kind != 'outcome'"
	}
	var after int64
	if request.GetLast() > 0 {
		err := l.db.Reader.QueryRowContext(ctx, "SELECT sequence FROM audit AS a WHERE "+shown+" ORDER BY sequence DESC LIMIT 1 OFFSET ?",
			append(args, request.GetLast())...).Scan(&after)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
	}
	for ; ; shown = where {
		var head int64
		if err := l.db.Reader.QueryRowContext(ctx, "SELECT coalesce(max(sequence), 0) FROM audit").Scan(&head); err != nil {
			return err
		}
		if err := l.between(ctx, after, head, shown, args, send); err != nil || !request.GetFollow() {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollTime):
			after = head
		}
	}
}

func conditions(request *pb.ListAuditRequest) (where string, args []any) {
	where = "1"
	for test, wanted := range map[string]string{
		"id = ?": request.GetId(), "caller = ?": request.GetCaller(), "session = ?": request.GetSession(), "server = ?": request.GetServer(),
		"tool = ?": request.GetTool(), "effect = ?": request.GetEffect(), "kind = ?": request.GetKind(),
		"instr(char(10) || rules || char(10), char(10) || ? || char(10))": request.GetRule(),
	} {
		if wanted != "" {
			where, args = where+" AND "+test, append(args, wanted)
		}
	}
	if request.GetSince() != nil {
		where, args = where+" AND time >= ?", append(args, request.GetSince().AsTime().UnixNano())
	}
	if !request.GetAll() && request.GetId() == "" {
		where += " AND NOT (kind = 'decision' AND stage = 'output' AND effect = 'allow' AND findings = '' AND shadow IN ('', 'allow'))"
	}
	return where, args
}

func (l *Log) between(ctx context.Context, after, last int64, where string, args []any, send func(*pb.AuditRecord) error) error {
	read := func(rows *sql.Rows, into **pb.AuditRecord) error {
		var w row
		var hash []byte
		var outcome sql.NullString
		err := rows.Scan(w.columns(&hash, &outcome)...)
		*into = w.record(hash)
		(*into).Outcome = cmp.Or((*into).Outcome, outcome.String)
		return err
	}
	for {
		page, err := database.Collect(ctx, l.db.Reader, read, "SELECT *, (SELECT outcome FROM audit WHERE kind = 'outcome' AND id = a.id) "+
			"FROM audit AS a WHERE "+where+" AND sequence > ? AND sequence <= ? ORDER BY sequence LIMIT ?", append(args, after, last, pageSize)...)
		for _, r := range page {
			if err := send(r); err != nil {
				return err
			}
			after = r.Sequence
		}
		if len(page) < pageSize {
			return err
		}
	}
}
