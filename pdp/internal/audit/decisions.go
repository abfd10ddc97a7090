package audit

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Decisions sends those that have evidence, and the outcomes that are errors, oldest first, up to
// the one that is the newest now. Progress is told how much of the log is done, from 0 to 1.
func (l *Log) Decisions(ctx context.Context, send func(Entry) error, progress func(float64)) error {
	all, err := chains(ctx, l.db.Reader)
	if err != nil {
		return err
	}
	total, schemas := float64(length(all)), map[string]string{}
	for w, err := range (scan{from: all, where: "(evidence != '' OR outcome = 'error')"}).rows(ctx, l.db.Reader) {
		var e Entry
		if err == nil {
			e, err = l.entry(ctx, &w.row, schemas)
		}
		progress(1 - float64(length(all))/total)
		if err == nil && e.Record.Kind == Outcome {
			e.Evidence = &Evidence{Failed: &state.End{ID: e.Record.Id, Failed: true}}
		}
		if err == nil && e.Evidence != nil {
			err = send(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Stopped yields the calls that rules asked about or denied, also in shadow mode, the newest
// first. It leaves out those with no evidence, and the second record of one that waited.
func (l *Log) Stopped(ctx context.Context) iter.Seq2[Entry, error] {
	const where = "kind = 'decision' AND stage = 'tool' AND evidence != '' AND (effect != 'allow' OR shadow IN ('ask', 'deny'))"
	return func(yield func(Entry, error) bool) {
		all, err := chains(ctx, l.db.Reader)
		if err != nil {
			yield(Entry{}, err)
			return
		}
		schemas := map[string]string{}
		for w, err := range (scan{from: all, where: where, backward: true}).rows(ctx, l.db.Reader) {
			var e Entry
			if err == nil {
				e, err = l.entry(ctx, &w.row, schemas)
			}
			if (err != nil || e.Evidence != nil && !e.Evidence.Held) && !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// ErrNoDecision means that the log has no decision with an ID.
var ErrNoDecision = errors.New("the audit log has no such decision")

// Decision returns one by its ID, and the entry in which rules decided it. The two differ for
// the end of a wait that no person's yes ended, whose entry is the one that asked.
func (l *Log) Decision(ctx context.Context, id string) (*pb.AuditRecord, Entry, error) {
	find := func(where, wanted string) (Entry, error) {
		var w stored
		query := "SELECT * FROM audit WHERE kind = 'decision' AND sequence BETWEEN $2 AND $3 AND " + where + " LIMIT 1"
		if err := l.near(ctx, query, wanted, w.columns(&w.own)...); err != nil {
			return Entry{}, err
		}
		return l.entry(ctx, &w.row, map[string]string{})
	}
	e, err := find("id = $1 ORDER BY sequence DESC", id)
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("%w: %.40q", ErrNoDecision, id)
	}
	if err != nil || e.Evidence != nil || e.Record.ApprovalId == "" {
		return e.Record, e, err
	}
	asked, err := find("approval_id != '' AND approval_id = $1 ORDER BY time", e.Record.ApprovalId)
	return e.Record, asked, err
}

// maxSchemas is how many a reader remembers.
const maxSchemas = 1000

func (l *Log) entry(ctx context.Context, w *row, schemas map[string]string) (e Entry, err error) {
	e.Record = w.record(nil)
	if w.evidence() != "" {
		err = json.Unmarshal([]byte(w.evidence()), &e.Evidence)
	}
	if e.Evidence != nil && e.Evidence.Bare {
		e.Evidence = nil
	}
	if err != nil || e.Evidence == nil || e.Evidence.SchemaDigest == "" {
		return e, err
	}
	if len(schemas) > maxSchemas {
		clear(schemas)
	}
	digest := e.Evidence.SchemaDigest
	if e.Evidence.Schema = schemas[digest]; e.Evidence.Schema == "" {
		err = l.db.Reader.QueryRow(ctx, "SELECT coalesce(max(text), '') FROM schemas WHERE digest = $1", digest).Scan(&e.Evidence.Schema)
		if schemaDigest(e.Evidence.Schema) == digest { // the chain covers only the digest
			schemas[digest] = e.Evidence.Schema
		} else {
			e.Evidence.Redacted = true
		}
	}
	return e, err
}
