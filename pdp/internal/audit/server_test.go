package audit

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/pgtest"
)

// One record that the database refuses would stop all that follow it.
func TestAnyIDIsWritten(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		e := numbered(1)
		for range 400 {
			e.Record.Id += rand.Text()
		}
		e.Record.ApprovalId = e.Record.Id
		must(t, open(t, place).Add(t.Context(), e, true))
	})
}

func TestBatchThatTakesTooLongIsSplit(t *testing.T) {
	t.Parallel()
	place := pgtest.URL(t)
	l := open(t, place)
	must(t, pgtest.Exec(place, `CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN PERFORM pg_sleep(6) WHERE (SELECT count(*) FROM added) > 4; RETURN NULL; END';
		CREATE TRIGGER slow AFTER INSERT ON audit REFERENCING NEW TABLE AS added EXECUTE FUNCTION slow()`))
	l.update(func() {
		for n := range 7 {
			l.queue = append(l.queue, numbered(n))
		}
	})
	must(t, l.Add(t.Context(), numbered(7), false))
	signal(l.wake)
	for deadline := time.Now().Add(20 * time.Second); l.Backlog() > 0 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	if result, err := l.Verify(t.Context(), ""); err != nil || result.Fault != "" || result.Records != 8 {
		t.Errorf("got %v (%v), want 8 records", result, err)
	}
}
