package audit

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A step is a length of time by which decisions are summed up, as they are written.
type step struct {
	length time.Duration
	// window is the longest that it is used for, and about how long its tallies are kept.
	window time.Duration
}

// MaxWindow is the longest time that can be summed up.
const MaxWindow = 90 * 24 * time.Hour

var steps = [...]step{{time.Minute, 2 * time.Hour}, {time.Hour, 4 * 24 * time.Hour}, {24 * time.Hour, MaxWindow}}

// Callers choose the names of tools, and may sway those of rules.
const maxNames, maxNameSize = 200, 256

// A tally sums up one chain's decisions in one step. Only that chain's writer touches it.
type tally struct {
	Gates map[string]counts `json:"gates"`
	// Rules counts blocks. Those of the rules beyond the bounds are under "".
	Rules map[string]int64 `json:"rules"`
	// Tools is by toolKey. Only hours have it, and it leaves out what is beyond the bounds.
	Tools map[string]counts `json:"tools"`
	// Revisions holds, for each of the Tools, one that has decided a call of it.
	Revisions map[string]string `json:"revisions"`
	// Latency counts by bin.
	Latency map[int]int64 `json:"latency"`
}

func newTally() *tally {
	return &tally{map[string]counts{}, map[string]int64{}, map[string]counts{}, map[string]string{}, map[int]int64{}}
}

// counts is stored as an array, which may be shorter.
type counts [5]int64

const (
	allowed = iota
	asked
	denied
	deniedInShadow
	deniedLater
)

func (c counts) hasBlock() bool { return c[denied]+c[deniedInShadow]+c[deniedLater] > 0 }

func (c counts) plus(other counts) counts {
	for i := range c {
		c[i] += other[i]
	}
	return c
}

func (c counts) message() *pb.Counts {
	return &pb.Counts{
		Allow: c[allowed], Ask: c[asked], Deny: c[denied], ShadowDeny: c[deniedInShadow], LaterDeny: c[deniedLater],
		Total: c[allowed] + c[asked] + c[denied], Blocked: c[denied] + c[deniedLater],
	}
}

// A bin holds the latencies within 5% of its middle.
const binsPerDoubling = 8

func binOf(d time.Duration) int { return int(binsPerDoubling * math.Log2(float64(max(d, 1)))) }

func middleOf(bin int) time.Duration {
	return time.Duration(math.Exp2((float64(bin) + 0.5) / binsPerDoubling))
}

func toolKey(server, tool string) string {
	return strconv.Itoa(len(server)) + " " + server + tool
}

func splitToolKey(key string) (server, tool string) {
	length, names, _ := strings.Cut(key, " ")
	n, _ := strconv.Atoi(length) // at worst the server has no name
	n = max(0, min(n, len(names)))
	return names[:n], names[n:]
}

// IsBlock reports whether a decision was a deny, or would have been but for shadow mode.
func IsBlock(r *pb.AuditRecord) bool { return r.Effect == pb.EffectDeny || r.Shadow == pb.EffectDeny }

// BlockingRule returns the rule that a block counts for.
func BlockingRule(r *pb.AuditRecord) string { return cmp.Or(r.Rules...) }

func (t *tally) count(s *sample) {
	one := s.counts()
	if one.hasBlock() {
		t.addRule(wire.UTF8(s.blockingRule()), 1)
	}
	stage := s.stage
	if stage != "input" && stage != "output" { // a call that is refused may name any
		stage = "tool"
	}
	t.Gates[stage] = t.Gates[stage].plus(one)
	t.Latency[binOf(time.Duration(s.latency))]++
	if stage == "tool" && s.callKind == pb.KindTool && s.tool != "" {
		t.addTool(toolKey(wire.UTF8(s.server), wire.UTF8(s.tool)), one, wire.UTF8(s.revision))
	}
}

func (t *tally) addRule(rule string, n int64) {
	if _, known := t.Rules[rule]; !known && (len(t.Rules) >= maxNames || len(rule) > maxNameSize) {
		rule = ""
	}
	t.Rules[rule] += n
}

func (t *tally) addTool(key string, c counts, revision string) {
	if old, known := t.Tools[key]; known || len(t.Tools) < maxNames && len(key) <= maxNameSize {
		t.Tools[key] = old.plus(c)
		t.Revisions[key] = cmp.Or(revision, t.Revisions[key])
	}
}

func (t *tally) merge(other *tally) {
	for stage, c := range other.Gates {
		t.Gates[stage] = t.Gates[stage].plus(c)
	}
	for rule, n := range other.Rules {
		t.addRule(rule, n)
	}
	for key, c := range other.Tools {
		t.addTool(key, c, other.Revisions[key])
	}
	for bin, n := range other.Latency {
		t.Latency[bin] += n
	}
}
