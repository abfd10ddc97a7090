package audit

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// lot is how many of a chain's records are tallied together, so that a batch of one durable
// record seldom pays for it. Readers count the rest for themselves. It divides [span].
const lot = 128

// tallied returns the last record that the tallies cover, when a chain has a head.
func tallied(head int64) int64 { return head - head%lot }

// A sample is what is counted of a decision, as it is stored, with its masks. Both the
// tallies and a search go by its methods, so that a count is the number of its records.
type sample struct {
	time, latency                                        int64
	server, tool, stage, effect, rules, shadow, callKind string
	id, approvalID, action, evidence, revision           string
}

func (w *row) sample() sample {
	t := &w.texts
	return sample{w.time(), w.numbers[2], t[5], t[6], t[7], t[9], t[10], t[12], t[19], t[1], t[15], t[18], w.evidence(), t[14]}
}

// appendSample adds nothing unless the row is a decision.
func (w *row) appendSample(samples []sample) []sample {
	if w.kind() != Decision {
		return samples
	}
	return append(samples, w.sample())
}

// isLater reports whether the call has had an earlier decision.
func (s *sample) isLater() bool {
	if s.action == "resume" {
		return true
	}
	if s.approvalID == "" && !strings.Contains(s.evidence, `"held":true`) {
		return false
	}
	var evidence struct{ Held, Bare bool }
	if json.Unmarshal([]byte(s.evidence), &evidence) == nil && !evidence.Bare {
		return evidence.Held
	}
	// A wait that ends with no yes leaves no evidence. While the audit is off, nor does the ask that made the approval.
	return s.effect != pb.EffectAsk || s.id > s.approvalID
}

// counts returns what the decision adds to its gate.
func (s *sample) counts() (c counts) {
	passes := s.effect == pb.EffectAllow || s.effect == pb.EffectAsk
	switch isLater := s.isLater(); {
	case isLater && passes:
		return c
	case isLater:
		c[deniedLater]++
	case s.effect == pb.EffectAllow:
		c[allowed]++
	case s.effect == pb.EffectAsk:
		c[asked]++
	default:
		c[denied]++
	}
	if passes && s.shadow == pb.EffectDeny {
		c[deniedInShadow]++
	}
	return c
}

// blockingRule returns the rule that a block counts for.
func (s *sample) blockingRule() string {
	rule, _, _ := strings.Cut(strings.TrimLeft(s.rules, "\n"), "\n")
	return rule
}

// untallied returns the decisions up to a head that the tallies do not cover.
func untallied(ctx context.Context, q database.Conn, head int64) ([]sample, error) {
	const query = `SELECT time, latency, server, tool, stage, effect, rules, shadow, call_kind, id, approval_id, action, evidence, revision
		FROM audit WHERE sequence > $1 AND sequence <= $2 AND kind = 'decision'`
	return database.Collect(ctx, q, func(r database.Row, s *sample) error {
		err := r.Scan(&s.time, &s.latency, &s.server, &s.tool, &s.stage, &s.effect, &s.rules, &s.shadow, &s.callKind,
			&s.id, &s.approvalID, &s.action, &s.evidence, &s.revision)
		if err != nil {
			*s = sample{} // a record that has been tampered with falls in no window, and must not stop the writer
		}
		return nil
	}, query, tallied(head), head)
}
