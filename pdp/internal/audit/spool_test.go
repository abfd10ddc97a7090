package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/interlock/interlock/pdp/internal/database"
)

func TestASpooledBatchIsWrittenOnce(t *testing.T) {
	l := open(t, t.TempDir())
	odd := numbered(1)
	odd.Record.Rules = []string{"\xff"}
	must(t, l.spool.add(batchOf([]Entry{numbered(0), odd})))
	must(t, os.WriteFile(l.spool.path("0.1"+batchSuffix), []byte("damaged"), 0o600))
	// This process ends before it removes the file.
	must(t, l.db.Write(t.Context(), false, nil, func(ctx context.Context, tx database.Conn) error {
		_, _, err := l.moveSome(ctx, tx)
		return err
	}))
	must(t, l.spool.add(batchOf([]Entry{numbered(2)})))
	must(t, l.Flush(t.Context()))
	left, _, err := l.spool.list()
	if got := ids(t, l, nil); got != "0 1 2" || len(left) > 0 || err != nil || verified(t, l, "").Fault != "" {
		t.Errorf("the log holds %s, and the spool %v (%v)", got, left, err)
	}
	if _, e, err := l.Decision(t.Context(), "2"); err != nil || e.Evidence.Schema != "{}" {
		t.Errorf("got %v (%v)", e, err)
	}
}

func TestAFullSpoolRefuses(t *testing.T) {
	place := t.TempDir()
	holder := open(t, place)
	l, err := Open(place, slog.New(slog.DiscardHandler))
	must(t, err)
	must(t, holder.db.Write(t.Context(), false, nil, func(ctx context.Context, _ database.Conn) error {
		must(t, l.Add(ctx, numbered(0), true))
		full := l.spool.path(fmt.Sprint("0.", maxSpoolBytes, batchSuffix))
		must(t, os.WriteFile(full, nil, 0o600))
		if err := l.Add(ctx, numbered(1), true); !errors.Is(err, database.ErrLocked) || !strings.Contains(err.Error(), "the spool is full") {
			t.Errorf("got %v", err)
		}
		return os.Remove(full)
	}))
	must(t, l.Close())
	must(t, holder.Flush(t.Context()))
	if ids(t, holder, nil) != "0 1" {
		t.Errorf("the log holds %s", ids(t, holder, nil))
	}
}
