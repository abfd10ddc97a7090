// Package audit is the hash-chained log of decisions and of operators' actions.
// All processes that open one folder write one chain.
package audit

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
)

// The kinds of record.
const (
	Decision   = "decision"
	Outcome    = "outcome"
	Change     = "change"
	Admin      = "admin"
	Policy     = "policy"
	Difference = "difference"
)

const (
	// Bounds on the records that are not yet written. One larger call fits an empty queue.
	maxQueued      = 4096
	maxQueuedBytes = 64 << 20
	// A batch is written when it has so many records, or has waited so long.
	batchSize = 512
	linger    = 50 * time.Millisecond
	retryTime = 200 * time.Millisecond
)

// Retention removes the records beyond either bound.
type Retention struct {
	MaxAge     time.Duration
	MaxRecords int64
}

// A Log is one process's access to the audit log. It is safe for concurrent use.
type Log struct {
	db        *database.DB
	retention atomic.Pointer[Retention] // without one, this Log removes nothing
	log       *slog.Logger
	wake      chan struct{} // there is a record
	hurry     chan struct{} // the batch should not linger
	stopped   chan struct{}

	mu       sync.Mutex
	queue    []Entry // until they are written
	bytes    int
	written  int64 // how many, ever
	durable  int64 // how many must be on the disk
	failure  error // of the last try
	closed   bool
	progress chan struct{} // closed after each try
}

// FileName is the log's, in its folder.
const FileName = "audit.db"

// Open opens or creates the log in a folder.
func Open(folder string, log *slog.Logger) (*Log, error) {
	db, err := database.Open(context.Background(), filepath.Join(folder, FileName), migrations)
	if err != nil {
		return nil, err
	}
	l := &Log{
		db: db, log: log,
		wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1), stopped: make(chan struct{}), progress: make(chan struct{}),
	}
	go l.run()
	return l, nil
}

// Retain sets what is kept from now on.
func (l *Log) Retain(r Retention) { l.retention.Store(&r) }

// ErrClosed means that the log takes no more records.
var ErrClosed = errors.New("the audit log is closed")

// Add takes a record over. It waits for room, and if the record is durable, for the
// disk. It fails only if it must wait and the log cannot be written, or ctx ends.
func (l *Log) Add(ctx context.Context, r Entry, durable bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	hasRoom := func() bool {
		return len(l.queue) == 0 || len(l.queue) < maxQueued && l.bytes+size(r) <= maxQueuedBytes
	}
	if err := l.await(ctx, hasRoom); err != nil {
		return err
	}
	switch {
	case l.closed:
		return ErrClosed
	case durable && l.failure != nil:
		signal(l.wake)
		return l.failure
	}
	if l.queue, l.bytes = append(l.queue, r), l.bytes+size(r); len(l.queue) == 1 {
		signal(l.wake)
	}
	if len(l.queue) == batchSize {
		signal(l.hurry)
	}
	if !durable {
		return nil
	}
	l.durable = l.written + int64(len(l.queue))
	return l.flush(ctx)
}

func size(e Entry) (bytes int) {
	if v := e.Evidence; v != nil {
		bytes = v.Notes.Size() + len(v.Cwd) + len(v.Project) + len(v.CallID) + len(v.Schema)
		for _, list := range [...][]string{v.Roles, v.Scopes, v.Resumed} {
			for _, text := range list {
				bytes += len(text)
			}
		}
	}
	r := e.Record
	return bytes + len(r.Args) + len(r.Reason) + len(r.Tool) + len(r.Server) + len(r.Caller) + len(r.Session) + len(r.CallKind)
}

// Flush returns when all that was added before has been written.
func (l *Log) Flush(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.flush(ctx)
}

func (l *Log) flush(ctx context.Context) error {
	last := l.written + int64(len(l.queue))
	return l.await(ctx, func() bool { return l.written >= last })
}

// await lets go of the lock until something holds.
func (l *Log) await(ctx context.Context, holds func() bool) error {
	for !holds() {
		if err := errors.Join(l.failure, ctx.Err()); err != nil {
			return err
		}
		signal(l.hurry)
		progress := l.progress
		l.mu.Unlock()
		select {
		case <-progress:
		case <-ctx.Done():
		}
		l.mu.Lock()
	}
	return nil
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (l *Log) run() {
	defer close(l.stopped)
	var trimmed time.Time
	for range l.wake {
		select {
		case <-l.hurry:
		case <-time.After(linger):
		}
		closed, err := l.write()
		if err == nil && l.retention.Load() != nil && time.Since(trimmed) > time.Second && !l.trim() {
			trimmed = time.Now()
		}
		if closed {
			return
		}
		if err != nil {
			time.Sleep(retryTime)
		}
	}
}

// write tries to write the whole queue.
func (l *Log) write() (closed bool, err error) {
	l.mu.Lock()
	batch, durable, closed := slices.Clip(l.queue), l.durable > l.written, l.closed
	l.mu.Unlock()
	rows, bytes, schemas := make([]row, len(batch)), 0, map[string]string{}
	for i, r := range batch {
		rows[i], bytes = r.row(schemas), bytes+size(r)
	}
	if ctx := context.Background(); len(rows) > 0 {
		err = l.db.Write(ctx, durable, func(tx *sql.Tx) error { return errors.Join(extend(ctx, tx, rows), keepSchemas(ctx, tx, schemas)) })
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		l.queue, l.bytes, l.written = slices.Delete(l.queue, 0, len(batch)), l.bytes-bytes, l.written+int64(len(batch))
	} else if err = fmt.Errorf("the audit log cannot be written: %w", err); l.failure == nil {
		l.log.Error("calls will be denied once the audit queue is full", "because", err)
	}
	if l.failure = err; len(l.queue) > 0 {
		signal(l.wake)
	}
	close(l.progress)
	l.progress = make(chan struct{})
	return closed, err
}

// trim reports whether there is more to remove. It removes more at a time than a
// batch can add, and so keeps up.
func (l *Log) trim() (more bool) {
	const most = 2 * maxQueued
	ctx, keep := context.Background(), l.retention.Load()
	err := l.db.Write(ctx, false, func(tx *sql.Tx) error {
		removed, err := trim(ctx, tx, time.Now().Add(-keep.MaxAge), keep.MaxRecords, most)
		more = removed == most
		return err
	})
	return more && err == nil // a log that cannot be written has been reported
}

// Close writes what is queued. An error says how many records are lost.
func (l *Log) Close() error {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	signal(l.wake)
	signal(l.hurry)
	<-l.stopped
	l.mu.Lock()
	defer l.mu.Unlock()
	var lost error
	if len(l.queue) > 0 {
		lost = fmt.Errorf("%d records are lost: %w", len(l.queue), l.failure)
	}
	return errors.Join(lost, l.db.Close())
}
