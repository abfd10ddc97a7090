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
func (s *session) startSpan(ctx context.Context, m rpc.Message, info *requestInfo) {
	name := tracing.Text("gen_ai.tool.name", info.tool)
	_, info.span = s.Tracer.Start(tracing.Under(ctx, traceOf(m)), strings.TrimSpace(m.Method+" "+name.Value.AsString()), trace.WithSpanKind(trace.SpanKindServer))
	info.span.SetAttributes(tracing.Text("mcp.method.name", m.Method))
	if info.tool != "" {
		info.span.SetAttributes(name)
	}
}

// within returns ctx with the request's span, if it has one.
func (info requestInfo) within(ctx context.Context) context.Context {
	if info.span == nil {
		return ctx
	}
	return trace.ContextWithSpan(ctx, info.span)
}

func (info requestInfo) noteDecision(d pep.Decision) {
	if info.span != nil && d.ID != "" {
		info.span.SetAttributes(tracing.Text("interlock.decision.id", d.ID), tracing.Text("interlock.effect", d.Effect), tracing.Text("interlock.rule", d.Rule))
	}
}

// traced makes the server's spans the children of the request's.
func (info requestInfo) traced(m rpc.Message) rpc.Message {
	if info.span == nil || !info.span.SpanContext().IsValid() {
		return m
	}
	m.Trace = tracing.Of(info.within(context.Background()))
	m = m.Set(rawjson.Quote(m.Trace.Traceparent), "params", "_meta", "traceparent")
	if m.Trace.Tracestate != "" {
		m = m.Set(rawjson.Quote(m.Trace.Tracestate), "params", "_meta", "tracestate")
	}
	return m
}

func (info requestInfo) endSpan(outcome pep.Outcome) {
	if info.span == nil {
		return
	}
	if outcome != "" {
		info.span.SetAttributes(tracing.Text("interlock.outcome", string(outcome)))
	}
	if outcome == pep.OutcomeError {
		info.span.SetStatus(codes.Error, "")
	}
	info.span.End()
}
