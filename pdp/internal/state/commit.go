package state

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Claim is what a decision needs of the state.
type Claim struct {
	Subject
	Owner *Owner

	// Read is set if the decision depends on the memory. If that has changed since, Revise
	// makes the claim again, while nothing else can change it.
	Read   *Stamps
	Revise func(context.Context, Reader) (Claim, error)

	Ask *Ask // nil if no rule asks
	// Peek only asks whether the budgets have room.
	Peek bool

	// These take effect if the call passes.
	Spends []Spend
	Writes []Entry
	Call   Call
	// Notes are written whether or not a person lets it pass.
	Notes []Entry
}

// IsEmpty reports whether the claim needs nothing.
func (claim *Claim) IsEmpty() bool {
	return claim.Ask == nil && len(claim.Spends)+len(claim.Writes)+len(claim.Notes)+len(claim.Call.Awaited) == 0
}

// An Outcome is the state's answer to a Claim.
type Outcome struct {
	// With Exceeded or Stop, nothing has changed.
	Exceeded []Excess
	// Stop is set if one keeps the call from asking.
	Stop *pb.Stop
	// Approval answers an Ask: it is pending, denied, or used by this call.
	Approval *pb.Approval
	// Created says that this call made the approval, and Granted that a grant
	// stands in for one.
	Created, Granted bool
	// At is the claim's place among all others.
	At time.Time
	// Clock is the time that its budgets went by, which is read before it is sure to have its locks.
	Clock time.Time
}

// Commit makes all the changes of a claim, or none, as if no other call were in progress. Spending an approval is durable.
func (s *Store) Commit(ctx context.Context, claim Claim) (o Outcome, err error) {
	if len(claim.Spends) != 1 || claim.Read != nil {
		return s.commit(ctx, claim)
	}
	// A caller that keeps trying a budget which is used up needs no lock, and holds nobody up.
	spend := &claim.Spends[0]
	hint := &s.usedUp[spend.Key[0]]
	if c := s.Reader().at(ctx); c.now.UnixNano() < hint.Load() {
		b, err := c.balance(spend.Key, spend.Retry)
		if err != nil {
			return o, err
		}
		if excess, err := c.excess(spend, b); excess != nil {
			return Outcome{Exceeded: []Excess{*excess}, At: c.now, Clock: c.now}, nil
		} else if err != nil {
			return o, err
		}
		hint.Store(0)
	}
	if o, err = s.commit(ctx, claim); o.Exceeded != nil {
		hint.Store(o.At.Add(cmp.Or(o.Exceeded[0].Wait, time.Hour)).UnixNano())
	}
	return o, err
}

// These have a transaction start again.
var (
	errNotDurable = errors.New("the approval was answered meanwhile")
	errOtherLocks = errors.New("the revised claim needs other locks")
)

func (s *Store) commit(ctx context.Context, claim Claim) (Outcome, error) {
	if claim.Read == nil && claim.Ask == nil && (len(claim.Spends) > 0 || claim.Owner != nil) {
		return s.commitInGroup(ctx, claim)
	}
	return s.commitAlone(ctx, claim)
}

func (s *Store) commitAlone(ctx context.Context, claim Claim) (o Outcome, err error) {
	durable, err := s.prepareAsk(ctx, &claim)
	if err != nil {
		return o, err
	}
	for locks := claim.locks(); ; {
		err = s.writeWith(ctx, durable, locks.ordered(), func(c *change) (err error) {
			if err := s.validate(c, &claim); err != nil {
				return err
			}
			if locks.add(claim.locks()) {
				return errOtherLocks
			}
			o, err = c.commit(&claim, durable)
			o.Clock, o.At = c.now, s.now() // it has its locks by now
			return err
		})
		if errors.Is(err, errNotDurable) {
			durable = true
		} else if !errors.Is(err, errOtherLocks) {
			return o, err
		}
	}
}

// prepareAsk looks whether an ask is answered, since only then must it wait for the disk.
func (s *Store) prepareAsk(ctx context.Context, claim *Claim) (durable bool, err error) {
	if claim.Ask == nil {
		return false, nil
	}
	var asked bool
	err = s.db.Reader.QueryRow(ctx, "SELECT count(*) > 0, count(*) FILTER (WHERE state = $2) > 0 FROM approvals WHERE open AND digest = $1",
		claim.Ask.Digest[:], pb.ApprovalApproved).Scan(&asked, &durable)
	if err == nil && !asked {
		claim.Ask, err = s.prepare(ctx, claim.Subject, *claim.Ask)
	}
	return durable, err
}

// validate replaces a claim that rests on what the memory no longer holds.
func (s *Store) validate(c *change, claim *Claim) error {
	if claim.Read == nil {
		return nil
	}
	now, err := c.read(claim.Owner, Query{})
	if err == nil && now.Stamps != *claim.Read {
		*claim, err = claim.Revise(c.ctx, Reader{s, c})
	}
	return err
}

// locks lets the claims of different sessions and budgets run side by side.
func (claim *Claim) locks() lockSet {
	locks := lockSet{database.LockMemory: false}
	if claim.Ask != nil {
		locks[database.LockState] = true
	}
	if claim.Read != nil {
		locks.add(lockSet{claim.Owner.lock(Caller): false, claim.Owner.lock(Session): false})
	}
	for _, entries := range [...][]Entry{claim.Writes, claim.Notes} {
		for i := range entries {
			locks[claim.Owner.lock(entries[i].Scope)] = true
		}
	}
	for i := range claim.Spends {
		locks[claim.Spends[i].Key.lock()] = true
	}
	return locks
}

func (c *change) commit(claim *Claim, durable bool) (o Outcome, err error) {
	balances, exceeded, err := c.balances(claim.Spends)
	if err != nil || exceeded != nil {
		return Outcome{Exceeded: exceeded}, err
	}
	if claim.Ask != nil {
		if o.Stop, err = c.findStop(claim.Subject, claim.Ask.Session); o.Stop != nil || err != nil {
			return o, err
		}
		if o, err = c.ask(claim.Subject, claim.Ask); err != nil {
			return o, err
		}
	}
	switch {
	case claim.Peek || claim.Ask != nil && o.Approval.GetState() != pb.ApprovalUsed:
		return o, c.remember(claim.Owner, claim.Notes)
	case claim.Ask != nil && !durable && !o.Granted:
		return o, errNotDurable
	}
	return o, c.pass(claim, balances)
}

func (c *change) balances(spends []Spend) (balances []balance, exceeded []Excess, _ error) {
	for i := range spends {
		b, err := c.balanceInheriting(&spends[i])
		if err != nil {
			return nil, nil, err
		}
		excess, err := c.excess(&spends[i], b)
		if err != nil {
			return nil, nil, err
		}
		balances = append(balances, b)
		if excess != nil {
			exceeded = append(exceeded, *excess)
		}
	}
	return balances, exceeded, nil
}

func (c *change) pass(claim *Claim, balances []balance) error {
	var returns []receipt
	for i := range claim.Spends {
		r, err := c.spend(claim.Call.ID, &claim.Spends[i], balances[i])
		if err != nil {
			return err
		}
		mayReturn, err := c.mayGiveBack(&claim.Spends[i], balances[i])
		if err != nil {
			return err
		}
		if mayReturn {
			returns = append(returns, r)
		}
	}
	if claim.Owner == nil {
		return nil
	}
	return cmp.Or(c.remember(claim.Owner, slices.Concat(claim.Writes, claim.Notes)), c.keepBefore(&claim.Call), c.open(claim.Owner.Keys[Session], &claim.Call, returns))
}
