package audit

import (
	"strings"

	"github.com/interlock/interlock/internal/sensitive"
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
	mask := func(text string, most int) string {
		if text != "" {
			text = masks.Text(text).Masked
		}
		return cut(text, most)
	}
	return &pb.AuditRecord{
		Time: r.Time, Kind: r.Kind, Id: cut(r.Id, maxText), TraceId: r.TraceId, Stage: cut(r.Stage, maxText), Effect: r.Effect, Rules: r.Rules, Shadow: r.Shadow,
		Findings: r.Findings, Revision: r.Revision, Latency: r.Latency, ApprovalId: cut(r.ApprovalId, maxText), Approvers: r.Approvers,
		Outcome: r.Outcome, Action: r.Action, Caller: cut(r.Caller, maxText), Session: cut(r.Session, maxText), Server: cut(r.Server, maxText),
		Tool: mask(r.Tool, maxText), Reason: mask(r.Reason, maxText), Args: mask(r.Args, maxArgs), CallKind: cut(r.CallKind, maxText),
	}
}

func cut(text string, most int) string {
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// Secrets returns a scanner that masks secrets, and whatever also does.
func Secrets(also *sensitive.Scanner) *sensitive.Scanner {
	return &sensitive.Scanner{Mask: append([]string{sensitive.Secret}, also.Mask...), Patterns: also.Patterns}
}
