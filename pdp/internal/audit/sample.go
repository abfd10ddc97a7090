package audit

import (
	"context"

	"github.com/interlock/interlock/pdp/internal/database"
)

// lot is how many of a chain's records are tallied together, so that a batch of one durable
// record seldom pays for it. Readers count the rest for themselves. It divides [span].
const lot = 128

// tallied returns the last record that the tallies cover, when a chain has a head.
func tallied(head int64) int64 { return head - head%lot }

// A sample is what is counted of a decision, as it is stored, with its masks.
type sample struct {
	time, latency                                        int64
	server, tool, stage, effect, rules, shadow, callKind string
}

// appendSample adds nothing unless the row is a decision.
func (w *row) appendSample(samples []sample) []sample {
	t := &w.texts
	if t[0] != Decision {
		return samples
	}
	return append(samples, sample{w.time(), w.numbers[2], t[5], t[6], t[7], t[9], t[10], t[12], t[19]})
}

// untallied returns the decisions up to a head that the tallies do not cover.
func untallied(ctx context.Context, q database.Conn, head int64) ([]sample, error) {
	return database.Collect(ctx, q, func(r database.Row, s *sample) error {
		if r.Scan(&s.time, &s.latency, &s.server, &s.tool, &s.stage, &s.effect, &s.rules, &s.shadow, &s.callKind) != nil {
			*s = sample{} // a record that has been tampered with falls in no window, and must not stop the writer
		}
		return nil
	}, "SELECT time, latency, server, tool, stage, effect, rules, shadow, call_kind FROM audit WHERE sequence > $1 AND sequence <= $2 AND kind = 'decision'",
		tallied(head), head)
}
