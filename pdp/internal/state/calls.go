package state

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
)

// Between its decision and its end, a call is open if others may wait for its result, or if it may give something back.

const (
	// runningTime is how long a call whose end nobody reports is taken to be running.
	runningTime = time.Minute
	// returnTime is how long after a call its error still gives back.
	returnTime = 24 * time.Hour
	// roundTime is how long after a call its further round, or the proxy behind its hook, may come.
	roundTime = time.Hour
)

// A Call is what is kept of one that passes.
type Call struct {
	// ID is the decision's, and Digest stands for the caller, the tool and the arguments that it runs with.
	ID     string
	Digest Key
	// Awaited holds the names under which its result may be remembered.
	Awaited []string
	// Before is what the call has read of the entries that it writes. A try or a round
	// that comes with one of the keys sees those in place of its own writes.
	Before []Earlier
	Rounds []Key
	Retry  *Key
}

// An Earlier is an entry as it was, in the scope with that key.
type Earlier struct {
	In Key `json:"in"`
	Entry
}

func (c *change) open(session Key, call *Call, returns []receipt) error {
	if len(call.Awaited) == 0 && len(returns) == 0 {
		return nil
	}
	running, ends := c.now, c.now.Add(runningTime)
	if len(call.Awaited) > 0 {
		running = ends
	}
	if len(returns) > 0 {
		ends = c.now.Add(returnTime)
	}
	body, _ := json.Marshal(returns) // nothing in it can fail
	return c.exec("INSERT INTO open_calls VALUES ($1, $2, $3, $4, $5, false, $6, $7)",
		call.ID, session[:], call.Digest[:], strings.Join(call.Awaited, "\n"), running.UnixNano(), ends.UnixNano(), string(body))
}

func (c *change) keepBefore(call *Call) error {
	if len(call.Before) == 0 {
		return nil
	}
	body, _ := json.Marshal(call.Before) // nothing in it can fail
	var rows [][]any
	for _, key := range call.Rounds {
		rows = append(rows, []any{key[:], c.now.Add(roundTime).UnixNano(), string(body)})
	}
	if call.Retry != nil {
		rows = append(rows, []any{call.Retry[:], c.now.Add(retryTime).UnixNano(), string(body)})
	}
	return c.insert("repeats", rows, "ON CONFLICT (key) DO UPDATE SET ends = excluded.ends, entries = excluded.entries")
}

// Before returns that of the [Call] with a key, if there has been one.
func (r Reader) Before(ctx context.Context, key Key) (before []Earlier, err error) {
	c := r.at(ctx)
	var body string
	err = c.QueryRow(c.ctx, "SELECT entries FROM repeats WHERE key = $1 AND ends + 0 > $2", key[:], c.now.UnixNano()).Scan(&body)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(body), &before)
	}
	return before, err
}

// Running returns what a session's calls in progress have as [Call.Awaited]. A call's result has been remembered before it leaves them.
func (s *Store) Running(ctx context.Context, owner *Owner) ([]string, error) {
	lists, err := database.Collect(ctx, s.db.Reader, database.Column[string],
		"SELECT DISTINCT awaited FROM open_calls WHERE session = $1 AND running > $2", owner.Keys[Session][:], s.now().UnixNano())
	return lines(strings.Join(lists, "\n")), err
}

// An End is how a call has ended. It names the call by its ID, or else by its session and digest.
type End struct {
	ID      string `json:"id,omitempty"`
	Session Key    `json:"session,omitzero"`
	Digest  Key    `json:"digest,omitzero"`
	Failed  bool   `json:"failed"`
}

type openCall struct {
	id      string
	returns []receipt
	// isMixed says that equal calls were open when one of them ended with no ID. Which one is not
	// known, so their IDs give nothing back, or one error might do that twice.
	isMixed bool
}

// End closes a call, if it is open. If it has failed, what it may give back is given back.
func (s *Store) End(ctx context.Context, end End) error {
	for {
		found, err := s.findOpen(ctx, end)
		if len(found) == 0 {
			return err
		}
		call := found[0]
		if !end.Failed || call.isMixed && end.ID != "" {
			call.returns = nil
		}
		locks := lockSet{database.LockMemory: false}
		for _, r := range call.returns {
			locks[r.Key.lock()] = true
		}
		var closed int64
		err = s.writeWith(ctx, false, locks.ordered(), func(c *change) (err error) {
			if closed, err = c.Affect(c.ctx, "DELETE FROM open_calls WHERE id = $1 AND mixed = $2", call.id, call.isMixed); closed == 0 {
				return err
			}
			for _, r := range call.returns {
				err = cmp.Or(err, c.giveBack(r))
			}
			if len(found) > 1 {
				err = cmp.Or(err, c.exec("UPDATE open_calls SET mixed = true WHERE session = $1 AND digest = $2 AND NOT mixed", end.Session[:], end.Digest[:]))
			}
			return err
		})
		if closed > 0 || err != nil { // or else another has been first
			return err
		}
	}
}

// findOpen returns the newest that fits, and a second if there are more.
func (s *Store) findOpen(ctx context.Context, end End) ([]openCall, error) {
	where, args := "id = $2", []any{s.now().UnixNano(), end.ID}
	if end.ID == "" {
		where, args = "session = $2 AND digest = $3", []any{args[0], end.Session[:], end.Digest[:]}
	}
	return database.Collect(ctx, s.db.Reader, func(row database.Row, call *openCall) error {
		var body string
		if err := row.Scan(&call.id, &call.isMixed, &body); err != nil {
			return err
		}
		return json.Unmarshal([]byte(body), &call.returns)
	}, "SELECT id, mixed, receipts FROM open_calls WHERE ends + 0 > $1 AND "+where+" ORDER BY id DESC LIMIT 2", args...)
}
