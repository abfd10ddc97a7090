package session

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/tracing"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// traceOf returns the client's trace context, or nil.
func traceOf(m rpc.Message) *pb.TraceContext {
	if parent := rpc.String(m.Meta.Get("traceparent")); parent != "" {
		return &pb.TraceContext{Traceparent: parent, Tracestate: rpc.String(m.Meta.Get("tracestate"))}
	}
	return m.Trace
}

// startSpan covers a call until it has ended. It leaves out a resource's URI, which is an argument.
func (s *session) startSpan(ctx context.Context, m rpc.Message, o *origin) {
	name := tracing.Text("gen_ai.tool.name", o.tool)
	_, o.span = s.Tracer.Start(tracing.Under(ctx, traceOf(m)), strings.TrimSpace(m.Method+" "+name.Value.AsString()), trace.WithSpanKind(trace.SpanKindServer))
	o.span.SetAttributes(tracing.Text("mcp.method.name", m.Method))
	if o.tool != "" {
		o.span.SetAttributes(name)
	}
}

// within returns ctx with the request's span, if it has one.
func (o origin) within(ctx context.Context) context.Context {
	if o.span == nil {
		return ctx
	}
	return trace.ContextWithSpan(ctx, o.span)
}

func (o origin) noteDecision(d pep.Decision) {
	if o.span != nil && d.ID != "" {
		o.span.SetAttributes(tracing.Text("interlock.decision.id", d.ID), tracing.Text("interlock.effect", d.Effect), tracing.Text("interlock.rule", d.Rule))
	}
}

// traced makes the server's spans the children of the request's.
func (o origin) traced(m rpc.Message) rpc.Message {
	if o.span == nil || !o.span.SpanContext().IsValid() {
		return m
	}
	m.Trace = tracing.Of(o.within(context.Background()))
	m = m.Set(rawjson.Quote(m.Trace.Traceparent), "params", "_meta", "traceparent")
	if m.Trace.Tracestate != "" {
		m = m.Set(rawjson.Quote(m.Trace.Tracestate), "params", "_meta", "tracestate")
	}
	return m
}

func (o origin) endSpan(outcome pep.Outcome) {
	if o.span == nil {
		return
	}
	if outcome != "" {
		o.span.SetAttributes(tracing.Text("interlock.outcome", string(outcome)))
	}
	if outcome == pep.OutcomeError {
		o.span.SetStatus(codes.Error, "")
	}
	o.span.End()
}
