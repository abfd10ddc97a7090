package audit

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/interlock/interlock/pdp/internal/database"
)

// A query for a page at a time keeps a slow reader from holding the log's file open, and
// one for a stride of the log at a time ends in time however little it finds.
const (
	pageSize = 500
	stride   = 20_000
)

// A scan reads chains as one log: each in its own order, and merged by time.
type scan struct {
	// from is what to read of each chain. It is left as what has not been yielded yet.
	from     []chain
	where    string // on the table as a
	args     []any
	backward bool
	outcomes bool // join each decision's
	page     int  // the most rows that are wanted, if that is known
	// missed, if set, counts the records that retention removes before a forward scan gets to them.
	missed *int64
}

// A stored row is one that has been read.
type stored struct {
	row
	own     []byte // its hash
	outcome string
}

// A cursor reads one chain.
type cursor struct {
	rest *chain
	page []stored
}

func (s scan) rows(ctx context.Context, q database.Conn) iter.Seq2[*stored, error] {
	return func(yield func(*stored, error) bool) {
		cursors, sign := make([]*cursor, len(s.from)), 1
		for i := range cursors {
			cursors[i] = &cursor{rest: &s.from[i]}
		}
		if s.backward {
			sign = -1
		}
		for {
			for _, c := range cursors {
				if err := s.fill(ctx, q, c); err != nil {
					yield(nil, err)
					return
				}
			}
			if cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return len(c.page) == 0 }); len(cursors) == 0 {
				return
			}
			c := slices.MinFunc(cursors, func(a, b *cursor) int { return sign * cmp.Compare(a.page[0].time(), b.page[0].time()) })
			next := &c.page[0]
			c.page = c.page[1:]
			if s.backward {
				c.rest.head = next.sequence() - 1
			} else {
				c.rest.start = next.sequence()
			}
			if !yield(next, nil) {
				return
			}
		}
	}
}

// fill leaves a cursor's page empty only at the end of its chain.
func (s scan) fill(ctx context.Context, q database.Conn, c *cursor) (err error) {
	for rest := c.rest; len(c.page) == 0 && rest.start < rest.head; {
		after, last, order, outcome := rest.start, min(rest.head, rest.start+stride), "ASC", "''"
		if s.backward {
			after, last, order = max(rest.start, rest.head-stride), rest.head, "DESC"
		}
		if s.outcomes {
			outcome = "coalesce((SELECT outcome FROM audit WHERE kind = 'outcome' AND id = a.id LIMIT 1), '')"
		}
		c.page, err = database.Collect(ctx, q, func(r database.Row, into *stored) error { return r.Scan(into.columns(&into.own, &into.outcome)...) },
			fmt.Sprintf("SELECT *, %s FROM audit AS a WHERE %s AND sequence > $%d AND sequence <= $%d ORDER BY sequence %s LIMIT %d",
				outcome, cmp.Or(s.where, "true"), len(s.args)+1, len(s.args)+2, order, cmp.Or(s.page, max(pageSize/len(s.from), pageSize/10))),
			append(slices.Clip(s.args), after, last)...)
		if err == nil && s.missed != nil {
			err = s.countMissed(ctx, q, c, last)
		}
		switch {
		case err != nil || len(c.page) > 0:
			return err
		case s.backward:
			rest.head = after
		default:
			rest.start = last
		}
	}
	return nil
}

// countMissed follows a read up to a record. Retention takes a chain's oldest, so any gap is before the page.
func (s scan) countMissed(ctx context.Context, q database.Conn, c *cursor, last int64) error {
	if len(c.page) > 0 {
		last = c.page[0].sequence() - 1
	}
	if last == c.rest.start {
		return nil
	}
	var start int64
	if err := q.QueryRow(ctx, "SELECT start FROM chain WHERE head / $1 = $2", span, c.rest.number()).Scan(&start); err != nil {
		return err
	}
	start = max(c.rest.start, min(start, last))
	*s.missed += start - c.rest.start
	c.rest.start = start
	return nil
}

// length is how many records some chains have.
func length(chains []chain) (n int64) {
	for _, c := range chains {
		n += c.head - c.start
	}
	return n
}
