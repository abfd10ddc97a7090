package audit

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/database"
)

// timeOf returns 0 for a record that retention has removed.
func (l *Log) timeOf(ctx context.Context, sequence int64) (at int64, err error) {
	err = l.db.Reader.QueryRow(ctx, "SELECT coalesce(max(time), 0) FROM audit WHERE sequence = $1", sequence).Scan(&at)
	return at, err
}

// seek returns a chain's last record up to a time, by halving. A chain is only nearly in the order
// of time, so that is only near. But it is the same for the same time.
func (l *Log) seek(ctx context.Context, c chain, at int64) (int64, error) {
	for c.start < c.head {
		middle := c.head - (c.head-c.start)/2
		switch found, err := l.timeOf(ctx, middle); {
		case err != nil:
			return 0, err
		case found <= at:
			c.start = middle
		default:
			c.head = middle - 1
		}
	}
	return c.start, nil
}

// during returns the part of a chain between two times, either of which may be nil, and so many
// records more on each side for those that were written out of order.
func (l *Log) during(ctx context.Context, c chain, since, until *timestamppb.Timestamp, margin int64) (chain, error) {
	part := c
	if since != nil {
		at, err := l.seek(ctx, c, nanoseconds(since))
		if err != nil {
			return c, err
		}
		part.start = max(c.start, at-margin)
	}
	if until != nil {
		at, err := l.seek(ctx, c, nanoseconds(until))
		if err != nil {
			return c, err
		}
		part.head = min(c.head, at+margin)
	}
	return part, nil
}

// nanoseconds takes a time that they cannot express for the first or the last that they can.
func nanoseconds(t *timestamppb.Timestamp) int64 { return int64(t.AsTime().Sub(time.Unix(0, 0))) }

// timeIn returns the time that an ID holds. Any time will do for an ID of another form.
func timeIn(id string) time.Time {
	millis, _ := strconv.ParseInt(id[:8]+id[9:13], 16, 64)
	return time.UnixMilli(millis)
}

// lookUp returns what a filter for an ID finds around that ID's time, newest first. It returns nil unless
// one of those has the ID as its own: the records of an approval may be anywhere after it.
func (l *Log) lookUp(ctx context.Context, id string, f filter) (rows []*stored, err error) {
	all, err := chains(ctx, l.db.Reader)
	at := timestamppb.New(timeIn(id))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = l.during(ctx, all[i], at, at, batchSize)
	}
	if err != nil {
		return nil, err
	}
	for w, err := range (scan{from: all, where: f.where, args: f.args, backward: true, outcomes: true}).rows(ctx, l.db.Reader) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, w)
	}
	if !slices.ContainsFunc(rows, func(w *stored) bool { return w.sample().id == id }) {
		return nil, nil
	}
	return rows, nil
}

// near reads the one row of a query, which takes an ID as $1 and a range of records as $2 and
// $3. SQLite has no index of IDs, so it looks around the time that the ID holds, and then wider.
func (l *Log) near(ctx context.Context, query, id string, into ...any) error {
	if len(id) == wire.IDLength && !l.db.OnServer() {
		all, err := chains(ctx, l.db.Reader)
		if err != nil {
			return err
		}
		for _, around := range [...]int64{batchSize, 4 * maxQueued} {
			for _, c := range slices.Backward(all) { // an ask comes before the calls that its grant lets pass
				at, err := l.seek(ctx, c, timeIn(id).UnixNano())
				if err == nil {
					err = l.db.Reader.QueryRow(ctx, query, id, at-around, at+around).Scan(into...)
				}
				if !errors.Is(err, sql.ErrNoRows) {
					return err
				}
			}
		}
	}
	return l.db.Reader.QueryRow(ctx, query, id, int64(0), int64(math.MaxInt64)).Scan(into...)
}

// Outcome returns how an allowed call ended, or "".
func (l *Log) Outcome(ctx context.Context, id string) (string, error) {
	found, err := database.Collect(ctx, l.db.Reader, database.Column[string], "SELECT outcome FROM audit WHERE kind = 'outcome' AND id = $1 LIMIT 1", id)
	return cmp.Or(found...), err
}
