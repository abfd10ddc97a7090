package audit

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

var columnNames = []string{
	"sequence", "time", "latency", "kind", "id", "trace_id", "caller", "session", "server", "tool", "stage", "args", "effect", "rules", "reason",
	"shadow", "findings", "revision", "approval_id", "approvers", "outcome", "action", "call_kind", "evidence", "hash",
}

// A row is a record as it is stored and hashed, in the order of the columns.
type row struct {
	numbers [3]int64
	texts   [21]string
}

func (w *row) sequence() int64  { return w.numbers[0] }
func (w *row) time() int64      { return w.numbers[1] }
func (w *row) kind() string     { return w.texts[0] }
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
		t[i] = wire.UTF8(t[i])
	}
	list := func(lines string) []string { return strings.FieldsFunc(lines, func(r rune) bool { return r == '\n' }) }
	sample := w.sample()
	return &pb.AuditRecord{
		Sequence: w.numbers[0], Time: timestamppb.New(time.Unix(0, w.numbers[1])), Latency: durationpb.New(time.Duration(w.numbers[2])),
		Kind: t[0], Id: t[1], TraceId: t[2], Caller: t[3], Session: t[4], Server: t[5], Tool: t[6], Stage: t[7], Args: t[8], Effect: t[9],
		Rules: list(t[10]), Reason: t[11], Shadow: t[12], Findings: list(t[13]), Revision: t[14], ApprovalId: t[15], Approvers: list(t[16]),
		Outcome: t[17], Action: t[18], CallKind: t[19], Roles: w.roles(), Hash: hex.EncodeToString(hash),
		Later: w.kind() == Decision && sample.isLater(),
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
