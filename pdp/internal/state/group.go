package state

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// A commit costs more than its statements, and claims that want one lock would each wait for that of the one before.
// So those that have gathered meanwhile share a transaction. They must rest on no reading, and ask nobody.

const maxGroup = 32

// A queue holds the claims that wait for one lock.
type queue struct {
	mu      sync.Mutex
	waiting []*member
	// isServed says that some member is committing a group, and will hand that job on.
	isServed bool
}

type member struct {
	claim *Claim
	// turn says whether to commit the next group, or else that the answer is there.
	turn    chan bool
	outcome Outcome
	err     error
}

var errAbandoned = errors.New("the transaction was abandoned")

func (s *Store) queueOf(claim *Claim) *queue {
	if !s.db.OnServer() { // all writers exclude each other
		return &s.queues[0]
	}
	if len(claim.Spends) > 0 {
		return &s.queues[claim.Spends[0].Key[0]]
	}
	return &s.queues[claim.Owner.Keys[Session][0]]
}

func (s *Store) commitInGroup(ctx context.Context, claim Claim) (Outcome, error) {
	q, own := s.queueOf(&claim), &member{claim: &claim, turn: make(chan bool, 1), err: errAbandoned}
	leads := q.join(own)
	if !leads {
		select {
		case leads = <-own.turn:
		case <-ctx.Done():
			if q.leave(own) {
				return Outcome{}, ctx.Err()
			}
			leads = <-own.turn
		}
	}
	if leads {
		s.lead(ctx, q, own)
	}
	if errors.Is(own.err, ErrMemoryFull) { // which may be another's
		return s.commitAlone(ctx, claim)
	}
	return own.outcome, own.err
}

func (q *queue) join(m *member) (leads bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.isServed {
		q.waiting = append(q.waiting, m)
		return false
	}
	q.isServed = true
	return true
}

// leave reports false for a member that is no longer waiting.
func (q *queue) leave(m *member) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	at := slices.Index(q.waiting, m)
	if at >= 0 {
		q.waiting = slices.Delete(q.waiting, at, at+1)
	}
	return at >= 0
}

func (q *queue) take(most int) []*member {
	q.mu.Lock()
	defer q.mu.Unlock()
	taken := slices.Clone(q.waiting[:min(most, len(q.waiting))])
	q.waiting = slices.Delete(q.waiting, 0, len(taken))
	return taken
}

func (q *queue) handOn() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.isServed = len(q.waiting) > 0; q.isServed {
		q.waiting[0].turn <- true
		q.waiting = slices.Delete(q.waiting, 0, 1)
	}
}

func (s *Store) lead(ctx context.Context, q *queue, own *member) {
	defer q.handOn()
	others := q.take(maxGroup - 1)
	for _, m := range others {
		defer func() { m.turn <- false }()
	}
	if len(others) > 0 {
		ctx = context.WithoutCancel(ctx) // the database has its own time limit
	}
	group, locks := append([]*member{own}, others...), lockSet{}
	for _, m := range group {
		locks.add(m.claim.locks())
	}
	err := s.writeWith(ctx, false, locks.ordered(), func(c *change) (err error) {
		for _, m := range group {
			if m.outcome, err = c.commit(m.claim, false); err != nil {
				return err
			}
			m.outcome.Clock, m.outcome.At = c.now, s.now()
			c.now = m.outcome.At
		}
		return nil
	})
	for _, m := range group {
		m.err = err
	}
}
