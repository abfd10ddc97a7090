package state

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Claim is what a call needs of the state, once no rule denies it.
type Claim struct {
	Subject
	Limit *Limit // nil without one
	Ask   *Ask   // nil if no rule asks
	// Peek only asks whether the limit has room.
	Peek bool
	// Labels go on the session if the call passes.
	Session Key
	Labels  []string
}

// IsEmpty reports whether the claim needs nothing.
func (claim Claim) IsEmpty() bool {
	return claim.Limit == nil && claim.Ask == nil && len(claim.Labels) == 0
}

// A Key stands for any texts, in a fixed size.
type Key [sha256.Size]byte

// NewKey returns the key of some texts.
func NewKey(texts ...string) (key Key) {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	hash.Sum(key[:0])
	return key
}

func (key Key) lock() int64 { return int64(binary.BigEndian.Uint64(key[:])) }

// A Limit allows Count calls with one Key in any Window of time.
type Limit struct {
	Key    Key
	Count  int64
	Window time.Duration
	// Retry, if set, is the same when a call is retried, and then it counts once.
	Retry *Key
	// Inherits, if set, is a key whose calls count too. Nothing is added under it.
	Inherits *Key
}

func (l *Limit) retry() any {
	if l.Retry == nil {
		return nil
	}
	return l.Retry[:]
}

// An Outcome is the state's answer to a Claim.
type Outcome struct {
	// Wait, if it is positive, is how long the limit is used up for.
	Wait time.Duration
	// Approval answers an Ask: it is pending, denied, or used by this call.
	Approval *pb.Approval
	// Created says that this call made the approval, and Granted that a grant
	// stands in for one.
	Created, Granted bool
	// At is the claim's place among all others.
	At time.Time
}

// Commit spends what a call needs, or nothing. Spending an approval is durable.
func (s *Store) Commit(ctx context.Context, claim Claim) (o Outcome, err error) {
	if claim.Limit == nil {
		return s.spend(ctx, claim)
	}
	// A limit that is used up stays so for a time, whatever others do. So a caller
	// that keeps trying needs no lock, and holds nobody up.
	hint := &s.usedUp[claim.Limit.Key[0]]
	if c := (change{Conn: s.db.Reader, ctx: ctx, now: s.now()}); c.now.UnixNano() < hint.Load() {
		if _, wait, err := c.nextCall(claim.Limit); err != nil || wait > 0 {
			return Outcome{Wait: wait, At: c.now}, err
		}
		hint.Store(0)
	}
	if o, err = s.spend(ctx, claim); o.Wait > 0 {
		hint.Store(o.At.Add(o.Wait).UnixNano())
	}
	return o, err
}

func (s *Store) spend(ctx context.Context, claim Claim) (o Outcome, err error) {
	durable := false
	if claim.Ask != nil {
		// Asking need not wait for the disk, so look first at whether it is answered.
		var asked bool
		err := s.db.Reader.QueryRow(ctx, "SELECT count(*) > 0, count(*) FILTER (WHERE state = $2) > 0 FROM approvals WHERE open AND digest = $1",
			claim.Ask.Digest[:], pb.ApprovalApproved).Scan(&asked, &durable)
		if err != nil {
			return o, err
		}
		if !asked {
			if claim.Ask, err = s.prepare(ctx, claim.Subject, *claim.Ask); err != nil {
				return o, err
			}
		}
	}
	for {
		err = s.writeUnder(ctx, durable, claim.locks(), func(c *change) (err error) {
			o, err = c.commit(claim, durable)
			o.At = c.now
			return err
		})
		if !errors.Is(err, errNotDurable) {
			return o, err
		}
		durable = true
	}
}

// locks lets the claims of different callers run side by side. All take them in one order.
func (claim Claim) locks() (locks []int64) {
	if claim.Limit != nil {
		locks = append(locks, claim.Limit.Key.lock())
	}
	if claim.Ask != nil {
		locks = append(locks, database.LockState)
	}
	if len(claim.Labels) > 0 {
		locks = append(locks, claim.Session.lock())
	}
	return locks
}

var errNotDurable = errors.New("the approval was answered meanwhile")

func (c *change) commit(claim Claim, durable bool) (o Outcome, err error) {
	var number int64
	if claim.Limit != nil {
		if number, o.Wait, err = c.nextInheriting(claim.Limit); err != nil || o.Wait > 0 || claim.Peek {
			return o, err
		}
	}
	if claim.Ask != nil {
		switch o, err = c.ask(claim.Subject, claim.Ask); {
		case err != nil || o.Approval.GetState() != pb.ApprovalUsed:
			return o, err
		case !durable && !o.Granted:
			return o, errNotDurable
		}
	}
	if number > 0 {
		limit := claim.Limit
		err := c.exec("INSERT INTO calls VALUES ($1, $2, $3, $4, $5)", limit.Key[:], number, c.now.UnixNano(), c.now.Add(limit.Window).UnixNano(), limit.retry())
		if err != nil {
			return o, err
		}
	}
	return o, c.label(claim.Session, claim.Labels)
}

// nextInheriting is nextCall, but a limit with no calls first takes over those that it inherits.
func (c *change) nextInheriting(limit *Limit) (number int64, wait time.Duration, err error) {
	if number, wait, err = c.nextCall(limit); err != nil || number != 1 || limit.Inherits == nil {
		return number, wait, err
	}
	taken, err := c.Affect(c.ctx, "INSERT INTO calls SELECT $1, number, time, ends, NULL FROM calls WHERE key = $2", limit.Key[:], limit.Inherits[:])
	if err != nil || taken == 0 {
		return number, wait, err
	}
	return c.nextCall(limit)
}

// retryTime is how long after a call its retry counts as the same call.
const retryTime = time.Minute

// nextCall returns the number of the next call under a limit, or how long to
// wait. It returns neither for a retry. Calls are numbered so that the oldest one
// that matters is found without counting.
func (c *change) nextCall(limit *Limit) (number int64, wait time.Duration, err error) {
	var oldest sql.NullInt64
	var isRetry bool
	err = c.QueryRow(c.ctx, `SELECT next, (SELECT time FROM calls WHERE key = $1 AND number = next - $2), EXISTS (SELECT 1 FROM calls WHERE retry = $3 AND time > $4)
		FROM (SELECT coalesce(max(number), 0) + 1 AS next FROM calls WHERE key = $1) AS last`,
		limit.Key[:], limit.Count, limit.retry(), c.now.Add(-retryTime).UnixNano()).Scan(&number, &oldest, &isRetry)
	if isRetry {
		return 0, 0, err
	}
	if oldest.Valid {
		wait = time.Unix(0, oldest.Int64).Add(limit.Window).Sub(c.now)
	}
	return number, wait, err
}
