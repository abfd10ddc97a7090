package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/telemetry"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// record is the last step of every live decision. The evidence may be nil.
func (g *Gate) record(ctx context.Context, request *pb.DecideRequest, d *pb.DecideResponse, began time.Time, evidence *audit.Evidence) *pb.DecideResponse {
	if err := g.store(ctx, request, d, began, evidence); err != nil && d.Effect != pb.EffectDeny && g.enforces() {
		if g.isDurable(d) { // its record may yet be written, and must not be the last word
			_ = g.Audit.Add(ctx, outcomeOf(d.Id, "cancelled"), false)
		}
		d = g.denial(request, notRecorded(err))
	}
	g.Metrics.Decided(request, d, began)
	if g.Tracer != nil {
		telemetry.TraceDecision(ctx, g.Tracer, request, d, began)
	}
	return d
}

// store returns once a decision is on its way to the audit log, and to whoever else wants it.
func (g *Gate) store(ctx context.Context, request *pb.DecideRequest, d *pb.DecideResponse, began time.Time, evidence *audit.Evidence) error {
	alerts := g.Audit != nil && d.Effect == pb.EffectDeny && g.Notifier.Wants(d.Rules)
	isLogged := g.Audit != nil && (g.Policy.Audit.Enabled || d.ApprovalId != "" || alerts) && !isPlainMessage(request, d, evidence)
	isObserved := g.OnDecision != nil && evidence != nil
	if !isLogged && !isObserved {
		return nil
	}
	e := audit.Entry{Record: recordOf(request, d, began), Masks: g.Masker.For(request).Audit, Evidence: evidence}
	if isObserved {
		g.OnDecision(request, e)
	}
	if !isLogged {
		return nil
	}
	if isText(request) {
		e.Evidence = onlyChanges(evidence)
	}
	if roles := request.GetPrincipal().GetRoles(); e.Evidence == nil && len(roles) > 0 {
		e.Evidence = &audit.Evidence{Roles: slices.Clone(roles), Bare: true}
	}
	if alerts {
		g.Notifier.Denied(e.Record, e.Masks)
	}
	return g.Audit.Add(context.WithoutCancel(ctx), e, g.isDurable(d))
}

func (g *Gate) isDurable(d *pb.DecideResponse) bool {
	return g.Policy.Audit.Durable || len(d.Approvers) > 0
}

// isPlainMessage reports whether a decision has passed a server's message, such as a line of
// its log, and has found nothing. A server may send any number of those.
func isPlainMessage(request *pb.DecideRequest, d *pb.DecideResponse, evidence *audit.Evidence) bool {
	isPlain := func(d *pb.DecideResponse) bool { return d == nil || d.Effect == pb.EffectAllow && len(d.Findings) == 0 }
	return request.GetStage() == "output" && request.GetKind() == kindMessage && isPlain(d) && isPlain(d.Shadow) && onlyChanges(evidence) == nil
}

func recordOf(request *pb.DecideRequest, d *pb.DecideResponse, began time.Time) *pb.AuditRecord {
	would := cmp.Or(d.Shadow, d)
	r := &pb.AuditRecord{
		Time: timestamppb.New(began), Kind: audit.Decision, Id: d.Id, TraceId: traceID(request.GetTrace().GetTraceparent()),
		Caller: request.GetPrincipal().GetId(), Session: request.GetSession(), Server: servername.Of(request), Tool: request.GetTool(),
		Stage: cmp.Or(request.GetStage(), "tool"), Args: request.GetArgsJson(),
		Effect: d.Effect, Rules: slices.Clone(would.Rules), Reason: would.Reason, Shadow: d.Shadow.GetEffect(), Revision: d.Revision,
		Latency: durationpb.New(time.Since(began)), ApprovalId: d.ApprovalId, Approvers: slices.Clone(d.Approvers),
	}
	if d.Shadow != nil && !slices.Equal(d.Rules, []string{engine.RuleShadow}) { // other rules are in force
		r.Rules = append(r.Rules, slices.DeleteFunc(slices.Clone(d.Rules), func(rule string) bool { return rule == engine.RuleShadow })...)
	}
	if isText(request) { // its call's record has them
		r.Args = ""
	} else if request.GetArgs() != nil {
		args, _ := value.FromStruct(request.GetArgs()) // if they cannot be read, the reason says so
		r.Args = string(args.AppendJSON(nil))
	}
	if r.Stage != "input" {
		r.CallKind = cmp.Or(request.GetKind(), pb.KindTool)
	}
	if isToolRequest(request) {
		r.CallKind, r.Action = pb.KindTool, "request"
	} else if request.GetResumes() != nil {
		r.Action = "resume"
	}
	for _, finding := range slices.Concat(d.Findings, d.Shadow.GetFindings()) {
		if !slices.Contains(r.Findings, finding.Kind) {
			r.Findings = append(r.Findings, finding.Kind)
		}
	}
	return r
}

// traceID returns the second field of a W3C traceparent, or "".
func traceID(traceparent string) string {
	const start, end = len("00-"), len("00-") + 32
	if len(traceparent) <= end || strings.Trim(traceparent[start:end], "0123456789abcdef") != "" {
		return ""
	}
	return strings.Clone(traceparent[start:end])
}

func outcomeOf(decision, outcome string) audit.Entry {
	return audit.Entry{Record: &pb.AuditRecord{Time: timestamppb.Now(), Kind: audit.Outcome, Id: decision, Outcome: outcome}}
}

// ErrOutcome means that a report is malformed.
var ErrOutcome = errors.New("a report needs a decision's ID, and the outcome ok, error or cancelled")

// Report records how an allowed call ended. After an error, it gives back what the call may.
func (g *Gate) Report(ctx context.Context, decision, outcome string) (err error) {
	if len(decision) != wire.IDLength || !slices.Contains([]string{"ok", "error", "cancelled"}, outcome) {
		return ErrOutcome
	}
	if g.tracksCalls {
		err = g.State.End(ctx, state.End{ID: decision, Failed: outcome == "error"})
	}
	if g.Audit == nil || !g.Policy.Audit.Enabled {
		return err
	}
	return errors.Join(err, g.Audit.Add(ctx, outcomeOf(decision, outcome), g.Policy.Audit.Durable))
}
