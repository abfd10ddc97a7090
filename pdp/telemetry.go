package pdp

import (
	"context"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
)

// WithMetrics registers the PDP's Prometheus metrics until it is closed. Their names
// start with interlock_.
func WithMetrics(registerer prometheus.Registerer) Option {
	return func(c *config) { c.registerer = registerer }
}

// WithTracing records a span for each decision and each wait for a person, in the trace
// of the call. Spans hold no arguments, texts, callers or reasons.
func WithTracing(provider trace.TracerProvider) Option {
	return func(c *config) { c.tracing = provider }
}

// gauges returns the metrics that are read when they are asked for.
func (p *PDP) gauges() []prometheus.Collector {
	gauge := func(name, help string, read func() float64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
	}
	revision := revisionInfo{p, prometheus.NewDesc("interlock_policy_info", "The revision of the policy in force.", []string{"revision"}, nil)}
	store := p.point.Shared()
	if store == nil {
		return []prometheus.Collector{revision}
	}
	return []prometheus.Collector{
		revision,
		gauge("interlock_state_up", "Whether the state answers.", func() float64 {
			if store.Err() != nil {
				return 0
			}
			return 1
		}),
		gauge("interlock_audit_backlog_records", "Audit records that are not yet written.", func() float64 { return float64(p.point.Audit.Backlog()) }),
		gauge("interlock_approvals_pending", "Approvals that wait for an answer, at any replica.", func() float64 {
			ctx, cancel := context.WithTimeout(p.life, time.Second)
			defer cancel()
			ids, err := store.ApprovalIDs(ctx, false)
			if err != nil {
				return math.NaN()
			}
			return float64(len(ids))
		}),
	}
}

type revisionInfo struct {
	of   *PDP
	desc *prometheus.Desc
}

func (r revisionInfo) Describe(out chan<- *prometheus.Desc) { out <- r.desc }

func (r revisionInfo) Collect(out chan<- prometheus.Metric) {
	out <- prometheus.MustNewConstMetric(r.desc, prometheus.GaugeValue, 1, r.of.Revision())
}
