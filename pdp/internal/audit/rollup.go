package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/interlock/interlock/pdp/internal/database"
)

// A slot is a step's length and its start, in seconds.
type slot struct{ length, start int64 }

func (s step) slot(at int64) slot {
	length := int64(s.length.Seconds())
	return slot{length, at - at%length}
}

// sumUp returns the tallies of some decisions, for each step.
func sumUp(samples []sample) map[slot]*tally {
	minutes, all := map[slot]*tally{}, map[slot]*tally{}
	for i := range samples {
		tallyIn(minutes, steps[0].slot(samples[i].time/int64(time.Second))).count(&samples[i])
	}
	for minute, t := range minutes {
		for _, s := range steps {
			sum := tallyIn(all, s.slot(minute.start))
			sum.merge(t)
			if s.length != time.Hour {
				clear(sum.Tools)
				clear(sum.Revisions)
			}
		}
	}
	return all
}

func tallyIn(tallies map[slot]*tally, at slot) *tally {
	if tallies[at] == nil {
		tallies[at] = newTally()
	}
	return tallies[at]
}

// keepTallies brings a chain's tallies up to date, after rows have been added to it. Unless
// they have completed a lot, that takes no statement.
func keepTallies(ctx context.Context, tx database.Conn, c chain, added []row) error {
	before := c.head - int64(len(added))
	if tallied(before) == tallied(c.head) {
		return nil
	}
	samples, err := untallied(ctx, tx, before)
	for i := range added[:min(tallied(c.head), c.head)-before] {
		samples = added[i].appendSample(samples)
	}
	const most = 30 // in one statement
	tallies := sumUp(samples)
	for some := range slices.Chunk(slices.Collect(maps.Keys(tallies)), most) {
		if err == nil {
			err = keepSome(ctx, tx, c.number(), some, tallies)
		}
	}
	return err
}

func keepSome(ctx context.Context, tx database.Conn, chain int64, slots []slot, batch map[slot]*tally) error {
	var tests, values []string
	args := []any{chain}
	for _, at := range slots {
		n := len(args)
		args, tests = append(args, at.length, at.start), append(tests, fmt.Sprintf("step = $%d AND start = $%d AND chain = $1", n+1, n+2))
		values = append(values, fmt.Sprintf("($%d, $%d, $1, $%d)", n+1, n+2, 2+2*len(slots)+len(values)))
	}
	kept, err := readTallies(ctx, tx, strings.Join(tests, " OR "), args...)
	if err != nil {
		return err
	}
	for _, at := range slots {
		sum := kept[at]
		if sum == nil {
			sum, err = newTally(), cmp.Or(err, dropTallies(ctx, tx, chain, at))
		}
		sum.merge(batch[at])
		body, errBody := json.Marshal(sum)
		args, err = append(args, body), cmp.Or(err, errBody)
	}
	if err != nil {
		return err
	}
	return tx.Exec(ctx, "INSERT INTO tallies VALUES "+strings.Join(values, ", ")+" ON CONFLICT (step, start, chain) DO UPDATE SET body = excluded.body", args...)
}

// dropTallies removes those that a new one makes too old for any window.
func dropTallies(ctx context.Context, tx database.Conn, chain int64, newest slot) error {
	window := steps[slices.IndexFunc(steps[:], func(s step) bool { return s.slot(0).length == newest.length })].window
	return tx.Exec(ctx, "DELETE FROM tallies WHERE step = $1 AND start < $2 AND chain = $3", newest.length, newest.start-int64(window.Seconds()), chain)
}

// readTallies adds up those of all chains. One that cannot be read counts for nothing, so
// that it never keeps a record from being written.
func readTallies(ctx context.Context, q database.Conn, where string, args ...any) (map[slot]*tally, error) {
	all := map[slot]*tally{}
	for row, err := range q.Rows(ctx, "SELECT step, start, body FROM tallies WHERE "+where, args...) {
		var at slot
		var body []byte
		if err == nil {
			err = row.Scan(&at.length, &at.start, &body)
		}
		if err != nil {
			return nil, err
		}
		var one tally
		if json.Unmarshal(body, &one, jsonv1.UnmarshalArrayFromAnyLength(true)) == nil {
			tallyIn(all, at).merge(&one)
		}
	}
	return all, nil
}
