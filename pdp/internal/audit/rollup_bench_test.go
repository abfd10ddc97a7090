package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
)

// BenchmarkTallies reports the median time to write 512 records to SQLite, in batches of some size, and
// the tallies' part of that. They hold 20 tools, 12 rules and 50 bins.
func BenchmarkTallies(b *testing.B) {
	var all []Entry
	for n := range batchSize {
		effect := map[bool]string{true: "deny", false: "allow"}[n%10 == 0]
		e := decided(0, time.Duration(10+n*3)*time.Microsecond, fmt.Sprint("tool_", n%20), fmt.Sprint("tool ", effect, " rule.", n/10%12))
		e.Record.Args, e.Evidence = `{"path":"/srv/work/notes.txt","content":"hello"}`, &Evidence{Cwd: "/srv/work"}
		all = append(all, e)
	}
	for _, size := range []int{batchSize, 1} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			l, err := Open(b.TempDir(), slog.Default())
			if err != nil {
				b.Fatal(err)
			}
			defer l.Close()
			var w writer
			var times [2][]time.Duration
			for b.Loop() {
				var took [2]time.Duration
				for batch := range slices.Chunk(all, size) {
					start := time.Now()
					_, errWrite := w.write(b.Context(), l.db, false, batchOf(batch))
					took[0] += time.Since(start)
					again, errAgain := tallyAgain(b.Context(), l, w.last, batch)
					took[1] += again
					if errors.Join(errWrite, errAgain) != nil {
						b.Fatal(errWrite, errAgain)
					}
				}
				times[0], times[1] = append(times[0], took[0]), append(times[1], took[1])
			}
			median := func(i int) float64 {
				return float64(slices.Sorted(slices.Values(times[i]))[len(times[i])/2].Microseconds())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(0), "µs/all")
			b.ReportMetric(median(1), "µs/tallies")
		})
	}
}

// tallyAgain repeats that part of a write, and returns how long it took.
func tallyAgain(ctx context.Context, l *Log, c chain, batch []Entry) (took time.Duration, _ error) {
	var rows []row
	for _, e := range batch {
		rows = append(rows, e.row(nil))
	}
	err := l.db.Write(ctx, false, nil, func(ctx context.Context, tx database.Conn) error {
		defer func(start time.Time) { took = time.Since(start) }(time.Now())
		return keepTallies(ctx, tx, c, rows)
	})
	return took, err
}
