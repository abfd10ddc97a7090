package database

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// ErrLocked means that the process which holds SQLite's lock has stopped writing. Nothing has been changed.
var ErrLocked = errors.New("another process keeps it locked, and may have been stopped by Ctrl-Z or a debugger: resume or end that process")

// How long a lock's holder may write nothing before those who wait give up.
const (
	stallTime      = 1500 * time.Millisecond
	briefStallTime = 250 * time.Millisecond
)

type briefKey struct{}

// Briefly returns a context in which [ErrLocked] comes sooner, for work that can be done later.
func Briefly(ctx context.Context) context.Context { return context.WithValue(ctx, briefKey{}, true) }

// A lockWatch tells a file that many write in turn, which is worth the wait, from one whose
// holder has stopped. It remembers the latter, so that a process waits for it only once.
type lockWatch struct {
	path string

	mu    sync.Mutex
	mark  [2]int64  // the time and size of the write-ahead log, at the last try
	since time.Time // the first try that failed with that mark
}

// await repeats a try until it does not find the file locked. A nil watch tries once.
func (w *lockWatch) await(ctx context.Context, try func() error) error {
	if w == nil {
		return try()
	}
	ctx, cancel := context.WithTimeout(ctx, sqliteTimeout)
	defer cancel()
	most := stallTime
	if ctx.Value(briefKey{}) != nil {
		most = briefStallTime
	}
	for pause := time.Millisecond; ; pause = min(2*pause, 16*time.Millisecond) {
		err := try()
		if !isBusy(err) {
			w.forget()
			return err
		}
		if w.stalledFor() > most {
			return ErrLocked
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("other processes keep it busy: %w", ctx.Err())
		case <-time.After(pause):
		}
	}
}

func (w *lockWatch) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Time{}
}

func (w *lockWatch) stalledFor() time.Duration {
	var mark [2]int64
	if log, err := os.Stat(w.path + "-wal"); err == nil {
		mark = [2]int64{log.ModTime().UnixNano(), log.Size()}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since.IsZero() || mark != w.mark {
		w.mark, w.since = mark, time.Now()
	}
	return time.Since(w.since)
}

func isBusy(err error) bool {
	cause, ok := errors.AsType[*sqlite.Error](err)
	return ok && cause.Code()&0xff == codes.SQLITE_BUSY
}
