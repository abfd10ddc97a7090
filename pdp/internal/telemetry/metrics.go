// Package telemetry counts and traces what a decision point does. It passes on
// no argument, text, caller or reason.
package telemetry

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Metrics is safe for concurrent use. A nil one counts nothing.
type Metrics struct {
	decisions, shadows, policy *prometheus.CounterVec
	latency, waits             *prometheus.HistogramVec
	held                       prometheus.Gauge
	fallbacks                  prometheus.Counter

	registerer prometheus.Registerer
	registered []prometheus.Collector

	ruleName *regexp.Regexp
	mu       sync.RWMutex
	series   map[seriesKey]series
}

type seriesKey struct {
	gate, effect, rule string
	shadow             bool
}

type series struct {
	count   prometheus.Counter
	latency prometheus.Observer
}

// maxSeries bounds the labels, since a rule can make its ID from a call.
const maxSeries = 500

// NewMetrics registers the metrics until Close.
func NewMetrics(registerer prometheus.Registerer) (*Metrics, error) {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help, label string, buckets ...float64) *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{label})
	}
	m := &Metrics{
		decisions: counter("interlock_decisions_total", "Decisions, by their first rule.", "gate", "effect", "rule"),
		shadows:   counter("interlock_shadow_decisions_total", "Decisions that shadow mode kept from taking effect.", "gate", "effect", "rule"),
		policy:    counter("interlock_policy_reloads_total", "Changes to the policy, and failures to make one.", "result"),
		latency: histogram("interlock_decision_duration_seconds", "The time to decide and record, without any wait for a person.", "gate",
			10e-6, 25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 1e-3, 2.5e-3, 5e-3, 10e-3, 25e-3, 100e-3, 250e-3, 1, 2.5),
		waits: histogram("interlock_approval_wait_seconds", "The time that calls were held, by how that ended.", "outcome", 1, 5, 15, 30, 60, 300, 900, 3600),
		held:  prometheus.NewGauge(prometheus.GaugeOpts{Name: "interlock_held_calls", Help: "Calls that wait here for a person."}),
		fallbacks: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "interlock_engine_fallbacks_total", Help: "Evaluations that ran on OPA, and not as compiled rules.",
		}),
		registerer: registerer, series: map[seriesKey]series{}, ruleName: regexp.MustCompile(`^[\w.:/-]{1,64}$`),
	}
	for _, result := range policyResults {
		m.policy.WithLabelValues(result) // an alert on an increase needs the zero
	}
	return m, m.Register(m.decisions, m.shadows, m.policy, m.latency, m.waits, m.held, m.fallbacks)
}

// Register adds metrics until Close.
func (m *Metrics) Register(collectors ...prometheus.Collector) (errs error) {
	for _, c := range collectors {
		if err := m.registerer.Register(c); err != nil {
			errs = errors.Join(errs, err)
		} else {
			m.registered = append(m.registered, c)
		}
	}
	return errs
}

// Close leaves the names free for another decision point.
func (m *Metrics) Close() {
	for m != nil && len(m.registered) > 0 {
		m.registerer.Unregister(m.registered[0])
		m.registered = m.registered[1:]
	}
}

func gateOf(request *pb.DecideRequest) string {
	switch request.GetStage() {
	case "input":
		return "input"
	case "output":
		return "output"
	default:
		return "tool"
	}
}

// Decided counts a decision.
func (m *Metrics) Decided(request *pb.DecideRequest, d *pb.DecideResponse, began time.Time) {
	if m == nil {
		return
	}
	s := m.find(seriesKey{gateOf(request), d.Effect, d.Rule, false})
	s.count.Inc()
	s.latency.Observe(time.Since(began).Seconds())
	if would := d.Shadow; would != nil {
		m.find(seriesKey{gateOf(request), would.Effect, would.Rule, true}).count.Inc()
	}
}

func (m *Metrics) find(key seriesKey) series {
	m.mu.RLock()
	s, ok := m.series[key]
	m.mu.RUnlock()
	if ok {
		return s
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.series) >= maxSeries || !m.ruleName.MatchString(key.rule) {
		key.rule = "other"
	}
	key.rule = strings.Clone(key.rule)
	counts := m.decisions
	if key.shadow {
		counts = m.shadows
	}
	s = series{counts.WithLabelValues(key.gate, key.effect, key.rule), m.latency.WithLabelValues(key.gate)}
	m.series[key] = s
	return s
}

// Fallback counts an evaluation on OPA.
func (m *Metrics) Fallback() {
	if m != nil {
		m.fallbacks.Inc()
	}
}

var policyResults = map[string]string{"reload": "loaded", "rollback": "rolled_back", "refuse": "refused", "stale": "unreachable"}

// PolicyEvent counts the action of an audit record about the policy.
func (m *Metrics) PolicyEvent(action string) {
	if result := policyResults[action]; m != nil && result != "" {
		m.policy.WithLabelValues(result).Inc()
	}
}

// Hold counts a held call until done.
func (m *Metrics) Hold() (done func(outcome string)) {
	if m == nil {
		return func(string) {}
	}
	began := time.Now()
	m.held.Inc()
	return func(outcome string) {
		m.held.Dec()
		m.waits.WithLabelValues(outcome).Observe(time.Since(began).Seconds())
	}
}
