package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	pb "github.com/interlock/interlock/proto/interlock/v1"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/database"
	"github.com/interlock/interlock/pdp/internal/value"
)

// ErrNoMatch means that a reset would change nothing.
var ErrNoMatch = errors.New("nothing fits")

// pageSize is how many rows are read at once, so that a slow client holds no connection.
const pageSize = 200

// scopesOf returns the condition on the scopes that a filter chooses.
func scopesOf(f *pb.MemoryFilter, s *statement) string {
	where := "true"
	if f.Caller != nil {
		where += " AND scopes.kind != 'global' AND scopes.caller = " + s.add(shown(*f.Caller))
	}
	if f.Session != nil {
		where += " AND scopes.kind = 'session' AND scopes.session = " + s.add(shown(*f.Session))
	}
	if f.Scope != "" {
		where += " AND scopes.kind = " + s.add(f.Scope)
	}
	if f.Session != nil { // labels from format 3 have only this
		key := NewKey(f.GetCaller(), *f.Session)
		where = "(" + where + " OR scopes.key = " + s.add(key[:]) + ")"
	}
	return where
}

func entriesOf(f *pb.MemoryFilter, s *statement) string {
	where := "memory.scope IN (SELECT key FROM scopes WHERE " + scopesOf(f, s) + ")"
	if f.Name != "" {
		where += " AND memory.name = " + s.add(f.Name)
	}
	if f.Key != nil {
		digest := NewKey(*f.Key)
		where += " AND (memory.digest = " + s.add(digest[:]) + " OR memory.key = " + s.add(*f.Key) + ")"
	}
	return where
}

// ListMemory sends the entries that fit a filter, those of one scope and name together.
func (s *Store) ListMemory(ctx context.Context, filter *pb.MemoryFilter, send func(*pb.MemoryEntry) error) error {
	var scope Key
	var last Place
	for {
		var q statement
		where := entriesOf(filter, &q) + " AND memory.ends + 0 > " + q.add(s.now().UnixNano()) +
			" AND (memory.scope, memory.name, memory.digest) > (" + q.add(slices.Clone(scope[:]), last.Name, slices.Clone(last.Digest[:])) + ")"
		page, err := database.Collect(ctx, s.db.Reader, func(row database.Row, into **pb.MemoryEntry) error {
			e, written, ends := new(pb.MemoryEntry), int64(0), int64(0)
			err := row.Scan(&scope, &last.Name, &last.Digest, &e.Scope, &e.Shadow, &e.Caller, &e.Session, &e.Key, &e.ValueJson, &written, &ends)
			e.Name, e.Key = wire.UTF8(last.Name), wire.UTF8(e.Key)
			e.Time, e.Ends = timestamppb.New(time.Unix(0, written)), timestamppb.New(time.Unix(0, ends))
			*into = e
			return err
		}, `SELECT scope, name, digest, kind, realm != '', caller, session, memory.key, value, time, memory.ends FROM memory JOIN scopes ON scopes.key = scope
			WHERE `+where+" ORDER BY scope, name, digest LIMIT "+q.add(pageSize), q.args...)
		if err := cmp.Or(err, sendAll(page, send)); err != nil || len(page) < pageSize {
			return err
		}
	}
}

func sendAll[T any](page []T, send func(T) error) error {
	for _, one := range page {
		if err := send(one); err != nil {
			return err
		}
	}
	return nil
}

// ResetMemory forgets the entries that fit a filter, and returns how many.
func (a Action) ResetMemory(filter *pb.MemoryFilter) (int64, error) {
	c := a.c
	var entries, stamps statement
	if err := a.excludeClaims(); err != nil {
		return 0, err
	}
	where := entriesOf(filter, &entries) + " AND ends + 0 > " + entries.add(c.now.UnixNano())
	forgotten, err := c.Affect(c.ctx, "DELETE FROM memory WHERE "+where, entries.args...)
	if err == nil && forgotten == 0 {
		return 0, fmt.Errorf("%w: `interlock memory list` shows what is remembered", ErrNoMatch)
	}
	query := "UPDATE scopes SET stamp = " + stamps.add(newStamp()) + " WHERE " + scopesOf(filter, &stamps)
	return forgotten, cmp.Or(err, c.exec(query, stamps.args...))
}

func budgetsOf(f *pb.BudgetFilter, now time.Time, s *statement) string {
	where := "ends + 0 > " + s.add(now.UnixNano())
	if f.Rule != "" {
		where += " AND rule = " + s.add(shown(f.Rule))
	}
	if f.Key != nil {
		where += " AND name = " + s.add(shown(*f.Key))
	}
	return where
}

// ListBudgets sends those that fit a filter, in no order.
func (s *Store) ListBudgets(ctx context.Context, filter *pb.BudgetFilter, send func(*pb.Budget) error) error {
	return s.listBudgets(ctx, func(q *statement) string { return budgetsOf(filter, s.now(), q) }, send)
}

// BudgetWith sends the budget with a key, if there is one.
func (s *Store) BudgetWith(ctx context.Context, key Key, send func(*pb.Budget) error) error {
	return s.listBudgets(ctx, func(q *statement) string {
		return budgetsOf(new(pb.BudgetFilter), s.now(), q) + " AND key = " + q.add(key[:])
	}, send)
}

func (s *Store) listBudgets(ctx context.Context, condition func(*statement) string, send func(*pb.Budget) error) error {
	type listed struct {
		key    Key
		budget *pb.Budget
	}
	for after := []byte{}; ; {
		var q statement
		where := condition(&q) + " AND key > " + q.add(append([]byte{}, after...))
		page, err := database.Collect(ctx, s.db.Reader, func(row database.Row, one *listed) error {
			b, per := new(pb.Budget), time.Duration(0)
			err := row.Scan(&one.key, &b.Rule, &b.Key, &b.Limit, &b.Shadow, &per)
			if per > 0 {
				b.Window = durationpb.New(per)
			}
			one.budget = b
			return err
		}, "SELECT key, rule, name, most, realm != '', per FROM budgets WHERE "+where+" ORDER BY key LIMIT "+q.add(pageSize), q.args...)
		err = cmp.Or(err, sendAll(page, func(one listed) error {
			after = one.key[:]
			now, err := s.Reader().at(ctx).balance(one.key, nil)
			if err != nil {
				return err
			}
			one.budget.Spent = value.Decimal(now.spent)
			return send(one.budget)
		}))
		if err != nil || len(page) < pageSize {
			return err
		}
	}
}

// ResetBudgets removes those that fit a filter, and returns how many.
func (a Action) ResetBudgets(filter *pb.BudgetFilter) (int64, error) {
	c := a.c
	var q statement
	where := budgetsOf(filter, c.now, &q)
	if err := cmp.Or(a.excludeClaims(), c.exec("DELETE FROM spends WHERE key IN (SELECT key FROM budgets WHERE "+where+")", q.args...)); err != nil {
		return 0, err
	}
	reset, err := c.Affect(c.ctx, "DELETE FROM budgets WHERE "+where, q.args...)
	if err == nil && reset == 0 {
		return 0, fmt.Errorf("%w: `interlock budgets list` shows what has been spent", ErrNoMatch)
	}
	return reset, err
}
