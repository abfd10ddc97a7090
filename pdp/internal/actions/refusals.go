package actions

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// So many refusals of one operator are recorded at once, and then one in each refusalTime.
// More would let a viewer push real actions out of the log.
const (
	refusalBurst = 20
	refusalTime  = time.Minute
	// maxLimited is how many operators are remembered.
	maxLimited = 10_000
)

type refusalLimits struct {
	mu         sync.Mutex
	byOperator map[string]*rate.Limiter
}

func (l *refusalLimits) allow(operator string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byOperator == nil || len(l.byOperator) > maxLimited {
		l.byOperator = map[string]*rate.Limiter{}
	}
	if l.byOperator[operator] == nil {
		l.byOperator[operator] = rate.NewLimiter(rate.Every(refusalTime), refusalBurst)
	}
	return l.byOperator[operator].Allow()
}

// Refused records that a known person was not let do something. The record says what, and why.
func (s *Recorder) Refused(ctx context.Context, operator string, r *pb.AuditRecord) {
	if !s.refusals.allow(operator) {
		s.Log.Warn("refused an action, and too many of this operator's to record", "operator", operator)
		return
	}
	r.Action = "refuse"
	if err := s.Act(context.WithoutCancel(ctx), operator, func(state.Action) (*pb.AuditRecord, error) { return r, nil }); err != nil {
		s.Log.Warn("a refused action is not on record", "operator", operator, "cause", err)
	}
}
