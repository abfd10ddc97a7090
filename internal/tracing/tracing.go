// Package tracing carries W3C trace context between contexts and Interlock's messages.
package tracing

import (
	"context"
	"fmt"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Tracer returns nil for a nil provider, which is how tracing is off.
func Tracer(provider trace.TracerProvider) trace.Tracer {
	if provider == nil {
		return nil
	}
	return provider.Tracer("github.com/interlock/interlock")
}

// Of returns the span in ctx as a message's field, or nil if there is none.
func Of(ctx context.Context) *pb.TraceContext {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return nil
	}
	fields := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, fields)
	return &pb.TraceContext{Traceparent: fields["traceparent"], Tracestate: fields["tracestate"]}
}

// Under returns a context whose spans are the children of a message's. If that is
// absent or malformed, it returns ctx.
func Under(ctx context.Context, parent *pb.TraceContext) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent.GetTraceparent(), "tracestate": parent.GetTracestate()})
}

// Text returns an attribute whose value a caller may have chosen.
func Text(key, value string) attribute.KeyValue {
	return attribute.String(key, strings.ToValidUTF8(fmt.Sprintf("%.128s", value), "\uFFFD"))
}
