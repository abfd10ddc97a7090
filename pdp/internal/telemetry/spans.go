package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/metadata"

	"github.com/interlock/interlock/internal/tracing"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// TraceDecision records the span of a decision that has been made.
func TraceDecision(ctx context.Context, tracer trace.Tracer, request *pb.DecideRequest, d *pb.DecideResponse, began time.Time) {
	span := start(ctx, tracer, "decide "+gateOf(request), request, began)
	if span.IsRecording() {
		span.SetAttributes(tracing.Text("interlock.decision.id", d.Id), tracing.Text("interlock.effect", d.Effect),
			tracing.Text("interlock.rule", d.Rule), tracing.Text("interlock.revision", d.Revision))
	}
	span.End()
}

// TraceHold records the span of a wait for a person that has ended.
func TraceHold(ctx context.Context, tracer trace.Tracer, request *pb.DecideRequest, approval, outcome string, began time.Time) {
	span := start(ctx, tracer, "await approval", request, began)
	span.SetAttributes(tracing.Text("interlock.approval.id", approval), tracing.Text("interlock.approval.outcome", outcome))
	span.End()
}

// start takes the parent from the call, else from gRPC's metadata, else from ctx.
func start(ctx context.Context, tracer trace.Tracer, name string, request *pb.DecideRequest, began time.Time) trace.Span {
	parent := request.GetTrace()
	if sent := metadata.ValueFromIncomingContext(ctx, "traceparent"); parent == nil && len(sent) > 0 && !trace.SpanContextFromContext(ctx).IsValid() {
		parent = &pb.TraceContext{Traceparent: sent[0]}
	}
	_, span := tracer.Start(tracing.Under(ctx, parent), name, trace.WithTimestamp(began), trace.WithSpanKind(trace.SpanKindServer))
	if span.IsRecording() && request.GetTool() != "" {
		span.SetAttributes(tracing.Text("gen_ai.tool.name", request.GetTool()))
	}
	if span.IsRecording() && request.GetServer() != "" {
		span.SetAttributes(tracing.Text("interlock.server", request.GetServer()))
	}
	return span
}
