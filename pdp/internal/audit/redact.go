package audit

import (
	"github.com/interlock/interlock/internal/abridge"
	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// The most bytes that a record keeps of the arguments, and of any other text.
const (
	maxArgs = 4 << 10
	maxText = 512
)

// Redacted returns a copy of a record with masks in place, and with long texts cut.
// Masking comes first, since half a secret would not be known for one.
func Redacted(r *pb.AuditRecord, masks *sensitive.Scanner) *pb.AuditRecord {
	mask := func(text string) string {
		if text == "" {
			return ""
		}
		return masks.Text(text).Masked
	}
	return &pb.AuditRecord{
		Time: r.Time, Kind: r.Kind, Id: cut(r.Id), TraceId: r.TraceId, Stage: cut(r.Stage), Effect: r.Effect, Rules: r.Rules, Shadow: r.Shadow,
		Findings: r.Findings, Revision: r.Revision, Latency: r.Latency, ApprovalId: cut(r.ApprovalId), Approvers: r.Approvers,
		Outcome: r.Outcome, Action: r.Action, Caller: cut(r.Caller), Session: cut(r.Session), Server: cut(r.Server),
		Tool: cut(mask(r.Tool)), Reason: cut(mask(r.Reason)), CallKind: cut(r.CallKind),
		Args: wire.UTF8(abridge.JSON(mask(r.Args), maxArgs)),
	}
}

func cut(text string) string { return wire.UTF8(abridge.Text(text, maxText)) }
