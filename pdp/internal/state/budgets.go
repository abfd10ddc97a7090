package state

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A Spend adds an amount to a budget: the sum of all that has been spent with its Key, in any time of the length Per.
type Spend struct {
	Key Key
	// Rule, Name and Realm are for operators.
	Rule, Name, Realm string
	Amount, Limit     *big.Rat
	// Per is 0 for good.
	Per time.Duration
	// MayExceed spends even past the limit.
	MayExceed bool
	// GiveBack undoes it if its call ends in an error.
	GiveBack bool
	// Retry, if set, is the same when a call is retried, and then it counts once.
	Retry *Key
	// Inherits, if set, is a budget that a new one starts as a copy of.
	Inherits *Key
}

// Exceeds reports whether a budget that holds so much refuses the spend.
func (s *Spend) Exceeds(spent *big.Rat) bool {
	return !s.MayExceed && new(big.Rat).Add(spent, s.Amount).Cmp(s.Limit) > 0
}

// An Excess is a spend that its budget has no room for.
type Excess struct {
	Key Key
	// Spent is without it.
	Spent *big.Rat
	// Wait is how long until there is room, or 0 if there never will be.
	Wait time.Duration
}

// retryTime is how long after a call its retry counts as the same call.
const retryTime = time.Minute

// forGood is when what is spent for good stops counting.
const forGood = math.MaxInt64

// A receipt names the row of one spend.
type receipt struct {
	Key  Key    `json:"key"`
	Ends int64  `json:"ends"`
	ID   string `json:"id"`
}

// A balance is a budget at one time. Its row has the total of the spends that end after since,
// so that each is read once more, when it has ended, however many there are.
type balance struct {
	spent  *big.Rat
	since  int64
	exists bool
	// earlier is set if the spend is a retry.
	earlier *receipt
}

func parseDecimal(text string) (*big.Rat, error) {
	number, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil, fmt.Errorf("a budget holds %.40q for a number", text)
	}
	return number, nil
}

func optional(key *Key) any {
	if key == nil {
		return nil
	}
	return key[:]
}

func (c *change) balance(key Key, retry *Key) (balance, error) {
	const budgetRow, endedRow = 0, 1
	now := c.now.UnixNano()
	b := balance{spent: new(big.Rat), since: now}
	for row, err := range c.Rows(c.ctx, `SELECT 0, CASE WHEN ends > $2 THEN total ELSE '0' END, since, '' FROM budgets WHERE key = $1
		UNION ALL SELECT 1, amount, ends, '' FROM spends WHERE key = $1 AND ends > (SELECT since FROM budgets WHERE key = $1 AND ends + 0 > $2) AND ends <= $2
		UNION ALL SELECT 2, amount, ends, id FROM spends WHERE retry = $3 AND time > $4`, key[:], now, optional(retry), c.now.Add(-retryTime).UnixNano()) {
		var kind int
		var text, id string
		var at int64
		if err == nil {
			err = row.Scan(&kind, &text, &at, &id)
		}
		amount, errAmount := parseDecimal(text)
		if err := cmp.Or(err, errAmount); err != nil {
			return b, err
		}
		switch kind {
		case budgetRow:
			b.spent.Add(b.spent, amount)
			b.since = max(b.since, at)
			b.exists = true
		case endedRow:
			b.spent.Sub(b.spent, amount)
		default:
			b.earlier = &receipt{key, at, id}
		}
	}
	return b, nil
}

// balanceInheriting first has a new budget take over what it inherits.
func (c *change) balanceInheriting(s *Spend) (balance, error) {
	b, err := c.balance(s.Key, s.Retry)
	if err != nil || b.exists || s.Inherits == nil {
		return b, err
	}
	taken, err := c.Affect(c.ctx, "INSERT INTO budgets SELECT $1, rule, $3, realm, per, total, most, since, ends FROM budgets WHERE key = $2",
		s.Key[:], s.Inherits[:], shown(s.Name))
	if err != nil || taken == 0 {
		return b, err
	}
	err = c.exec("INSERT INTO spends SELECT $1, ends, id, amount, time, kept, NULL FROM spends WHERE key = $2 ON CONFLICT DO NOTHING", s.Key[:], s.Inherits[:])
	if err != nil {
		return b, err
	}
	return c.balance(s.Key, s.Retry)
}

// excess returns nil if a spend fits.
func (c *change) excess(s *Spend, b balance) (*Excess, error) {
	if b.earlier != nil || !s.Exceeds(b.spent) {
		return nil, nil
	}
	over := new(big.Rat).Add(b.spent, s.Amount)
	over.Sub(over, s.Limit)
	excess := &Excess{Key: s.Key, Spent: b.spent}
	if s.Per == 0 || s.Amount.Cmp(s.Limit) > 0 {
		return excess, nil
	}
	excess.Wait = s.Per // by then, for sure
	for row, err := range c.Rows(c.ctx, "SELECT amount, ends FROM spends WHERE key = $1 AND ends > $2 ORDER BY ends LIMIT 100", s.Key[:], b.since) {
		var text string
		var ends int64
		if err == nil {
			err = row.Scan(&text, &ends)
		}
		amount, errAmount := parseDecimal(text)
		if err := cmp.Or(err, errAmount); err != nil {
			return nil, err
		}
		if over.Sub(over, amount).Sign() <= 0 {
			excess.Wait = time.Unix(0, ends).Sub(c.now)
			break
		}
	}
	return excess, nil
}

// spend takes the decision's ID.
func (c *change) spend(id string, s *Spend, b balance) (receipt, error) {
	if b.earlier != nil {
		return *b.earlier, nil
	}
	r := receipt{s.Key, forGood, id}
	kept := c.now.Add(retryTime).UnixNano()
	switch {
	case s.Per > 0:
		r.Ends = b.since + s.Per.Nanoseconds()
		kept = max(kept, r.Ends+s.Per.Nanoseconds()) // a later spend has taken it off by then, or the budget has ended
	case s.GiveBack:
		kept = c.now.Add(returnTime).UnixNano()
	}
	err := c.exec("INSERT INTO budgets VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (key) DO UPDATE SET name = $3, realm = $4, total = $6, most = $7, since = $8, ends = $9",
		s.Key[:], shown(s.Rule), shown(s.Name), s.Realm, s.Per.Nanoseconds(), value.Decimal(new(big.Rat).Add(b.spent, s.Amount)), value.Decimal(s.Limit), b.since, r.Ends)
	if err != nil || s.Per == 0 && !s.GiveBack && s.Retry == nil {
		return r, err
	}
	return r, c.exec("INSERT INTO spends VALUES ($1, $2, $3, $4, $5, $6, $7)", s.Key[:], r.Ends, id, value.Decimal(s.Amount), c.now.UnixNano(), kept, optional(s.Retry))
}

// mayGiveBack is false for the retry of a call that has ended and kept its spend.
func (c *change) mayGiveBack(s *Spend, b balance) (isOpen bool, err error) {
	if !s.GiveBack || b.earlier == nil {
		return s.GiveBack, nil
	}
	err = c.QueryRow(c.ctx, "SELECT EXISTS (SELECT 1 FROM open_calls WHERE id = $1)", b.earlier.ID).Scan(&isOpen)
	return isOpen, err
}

// giveBack does nothing for a spend that no longer counts.
func (c *change) giveBack(r receipt) error {
	var amountText, totalText string
	err := c.QueryRow(c.ctx, "SELECT amount, total FROM spends JOIN budgets USING (key) WHERE key = $1 AND spends.ends = $2 AND id = $3 AND since < $2",
		r.Key[:], r.Ends, r.ID).Scan(&amountText, &totalText)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	amount, errAmount := parseDecimal(amountText)
	total, errTotal := parseDecimal(totalText)
	if err := cmp.Or(err, errAmount, errTotal); err != nil {
		return err
	}
	return cmp.Or(
		c.exec("DELETE FROM spends WHERE key = $1 AND ends = $2 AND id = $3", r.Key[:], r.Ends, r.ID),
		c.exec("UPDATE budgets SET total = $2 WHERE key = $1", r.Key[:], value.Decimal(total.Sub(total, amount))))
}
