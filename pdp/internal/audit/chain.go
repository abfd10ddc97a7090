package audit

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// The chain table holds its two ends: the last record that retention removed, and
// the last one written. Lists have a line for each element.
var migrations = []string{`
CREATE TABLE chain (start INTEGER NOT NULL, start_hash BLOB NOT NULL, head INTEGER NOT NULL, head_hash BLOB NOT NULL) STRICT;
INSERT INTO chain VALUES (0, zeroblob(32), 0, zeroblob(32));
CREATE TABLE audit (
	sequence INTEGER PRIMARY KEY, time INTEGER, latency INTEGER, kind TEXT, id TEXT, trace_id TEXT, caller TEXT, session TEXT,
	server TEXT, tool TEXT, stage TEXT, args TEXT, effect TEXT, rules TEXT, reason TEXT, shadow TEXT, findings TEXT, revision TEXT,
	approval_id TEXT, approvers TEXT, outcome TEXT, action TEXT, call_kind TEXT, evidence TEXT, hash BLOB
) STRICT;
CREATE TABLE schemas (digest TEXT PRIMARY KEY, last INTEGER NOT NULL, text TEXT NOT NULL) STRICT;
CREATE INDEX schemas_by_use ON schemas (last);
CREATE INDEX outcomes ON audit (id) WHERE kind = 'outcome'`,
}

// A row is a record as it is stored and hashed, in the order of the columns.
type row struct {
	numbers [3]int64
	texts   [21]string
}

func (w *row) evidence() string { return w.texts[len(w.texts)-1] }

func rowOf(r *pb.AuditRecord, evidence string) row {
	lines := func(list []string) string { return strings.Join(list, "\n") }
	return row{[...]int64{r.Sequence, r.Time.AsTime().UnixNano(), int64(r.Latency.AsDuration())}, [...]string{
		r.Kind, r.Id, r.TraceId, r.Caller, r.Session, r.Server, r.Tool, r.Stage, r.Args, r.Effect, lines(r.Rules), r.Reason, r.Shadow,
		lines(r.Findings), r.Revision, r.ApprovalId, lines(r.Approvers), r.Outcome, r.Action, r.CallKind, evidence,
	}}
}

func (w *row) record(hash []byte) *pb.AuditRecord {
	t := w.texts
	for i := range t {
		t[i] = strings.ToValidUTF8(t[i], "\uFFFD")
	}
	list := func(lines string) []string { return strings.FieldsFunc(lines, func(r rune) bool { return r == '\n' }) }
	return &pb.AuditRecord{
		Sequence: w.numbers[0], Time: timestamppb.New(time.Unix(0, w.numbers[1])), Latency: durationpb.New(time.Duration(w.numbers[2])),
		Kind: t[0], Id: t[1], TraceId: t[2], Caller: t[3], Session: t[4], Server: t[5], Tool: t[6], Stage: t[7], Args: t[8], Effect: t[9],
		Rules: list(t[10]), Reason: t[11], Shadow: t[12], Findings: list(t[13]), Revision: t[14], ApprovalId: t[15], Approvers: list(t[16]),
		Outcome: t[17], Action: t[18], CallKind: t[19], Hash: hex.EncodeToString(hash),
	}
}

// columns returns a pointer to each part of a row, and then more.
func (w *row) columns(more ...any) []any {
	all := make([]any, 0, len(w.numbers)+len(w.texts)+len(more))
	for i := range w.numbers {
		all = append(all, &w.numbers[i])
	}
	for i := range w.texts {
		all = append(all, &w.texts[i])
	}
	return append(all, more...)
}

// appendValues appends what is to be stored.
func (w *row) appendValues(all []any) []any {
	for _, n := range w.numbers {
		all = append(all, n)
	}
	for _, text := range w.texts {
		all = append(all, text)
	}
	return all
}

// hash covers the hash before, each number in 8 bytes, and each text after its
// length in 4 bytes, all big-endian.
func (w *row) hash(before []byte) []byte {
	data := append(make([]byte, 0, 1024), before...)
	for _, n := range w.numbers {
		data = binary.BigEndian.AppendUint64(data, uint64(n))
	}
	for _, text := range w.texts {
		data = append(binary.BigEndian.AppendUint32(data, uint32(len(text))), text...)
	}
	sum := sha256.Sum256(data)
	return sum[:]
}

var insert = "INSERT INTO audit VALUES (?" + strings.Repeat(", ?", len(new(row).columns())) + ")"

// extend adds rows to the chain, wherever another process has left its head.
func extend(ctx context.Context, tx *sql.Tx, rows []row) error {
	var head int64
	var hash []byte
	if err := tx.QueryRowContext(ctx, "SELECT head, head_hash FROM chain").Scan(&head, &hash); err != nil {
		return err
	}
	statement, err := tx.PrepareContext(ctx, insert)
	if err != nil {
		return err
	}
	defer statement.Close()
	var values []any
	for i := range rows {
		head++
		rows[i].numbers[0] = head
		hash = rows[i].hash(hash)
		values = append(rows[i].appendValues(values[:0]), hash)
		if _, err := statement.ExecContext(ctx, values...); err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, "UPDATE chain SET head = ?, head_hash = ?", head, hash)
	return err
}

// trim removes up to most of the oldest records, while they are older than a time
// or beyond a number. It stops at a break in the chain, which must stay to be found.
func trim(ctx context.Context, tx *sql.Tx, before time.Time, keep int64, most int) (removed int, err error) {
	var last int64
	var hash []byte
	_, _, err = walk(ctx, tx, func(w *row, own []byte, head int64) bool {
		if removed == most || w.numbers[1] >= before.UnixNano() && head-w.numbers[0] < keep {
			return false
		}
		removed, last, hash = removed+1, w.numbers[0], own
		return true
	})
	if err != nil || removed == 0 {
		return 0, err
	}
	_, errDelete := tx.ExecContext(ctx, "DELETE FROM audit WHERE sequence <= ?", last)
	_, errUpdate := tx.ExecContext(ctx, "UPDATE chain SET start = ?, start_hash = ?", last, hash)
	_, errSchemas := tx.ExecContext(ctx, "DELETE FROM schemas WHERE last <= ?", last)
	return removed, errors.Join(errDelete, errUpdate, errSchemas)
}

// walk visits the records that the chain vouches for, while visit says to go on. It
// returns the hash of the last, and the fault that ended the walk, if any.
func walk(ctx context.Context, tx *sql.Tx, visit func(w *row, hash []byte, head int64) bool) (hash []byte, fault string, err error) {
	var at, head int64
	var headHash []byte
	if err := tx.QueryRowContext(ctx, "SELECT * FROM chain").Scan(&at, &hash, &head, &headHash); err != nil {
		return nil, "", err
	}
	rows, err := tx.QueryContext(ctx, "SELECT * FROM audit ORDER BY sequence")
	if err != nil {
		return nil, "", err
	}
	defer rows.Close()
	var w row
	var stored []byte
	for columns := w.columns(&stored); rows.Next(); {
		switch at++; {
		case rows.Scan(columns...) != nil:
			return hash, fmt.Sprintf("record %d cannot be read", at), nil
		case w.numbers[0] != at:
			return hash, fmt.Sprintf("record %d is missing", at), nil
		case string(w.hash(hash)) != string(stored):
			return hash, fmt.Sprintf("record %d has been changed", at), nil
		}
		if hash = stored; !visit(&w, hash, head) {
			return hash, "", nil
		}
	}
	if at != head || string(hash) != string(headHash) {
		fault = fmt.Sprintf("the log ends at record %d, but the last one written was %d", at, head)
	}
	return hash, fault, rows.Err()
}

// Verify checks the whole chain. If noted is set, some record must have that hash.
func (l *Log) Verify(ctx context.Context, noted string) (*pb.VerifyAuditResponse, error) {
	tx, err := l.db.Reader.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }() // it has changed nothing
	result, found := new(pb.VerifyAuditResponse), noted == ""
	head, fault, err := walk(ctx, tx, func(_ *row, hash []byte, _ int64) bool {
		result.Records++
		found = found || strings.EqualFold(noted, hex.EncodeToString(hash))
		return true
	})
	if result.Head, result.Fault = hex.EncodeToString(head), fault; fault == "" && !found {
		result.Fault = "no record has the hash that was noted: the log has been rewritten, or retention has removed that record"
	}
	return result, err
}
