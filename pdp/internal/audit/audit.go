// Package audit is the hash-chained log of decisions and of operators' actions.
// All processes that open one location write one log. It has several chains: a
// [scan] reads them as one, and a writer touches no row that belongs to another chain.
package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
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

// CheckKind refuses a filter that no record could pass.
func CheckKind(kind string) error {
	if kinds := []string{Decision, Outcome, Change, Admin, Policy, Difference}; kind != "" && !slices.Contains(kinds, kind) {
		return fmt.Errorf("no record has the kind %.40q: the kinds are %s", kind, strings.Join(kinds, ", "))
	}
	return nil
}

const (
	// Bounds on the records that are not yet written. One larger call fits an empty queue.
	maxQueued      = 4096
	maxQueuedBytes = 64 << 20
	// maxOutageQueued replaces it while a server fails, or takes longer than stallTime.
	maxOutageQueued = 65_536
	stallTime       = time.Second
	// A batch is written when it has so many records, or has waited so long.
	batchSize = 512
	linger    = 50 * time.Millisecond
	retryTime = 200 * time.Millisecond
)

// A Log is one process's access to the audit log. It is safe for concurrent use.
type Log struct {
	db        *database.DB
	spool     spool                     // empty unless the log is in a folder
	retention atomic.Pointer[Retention] // without one, this Log removes nothing
	log       *slog.Logger
	wake      chan struct{} // there is a record
	hurry     chan struct{} // the batch should not linger
	stopped   chan struct{}
	writer    writer
	most      int  // records in a batch
	spooling  bool // the last batch went to the spool

	mu       sync.Mutex
	queue    []Entry // until they are written
	bytes    int
	written  int64 // how many, ever
	durable  int64 // how many must be on the disk
	failure  error // of the last try
	stalled  bool  // until the log has caught up again
	closed   bool
	progress chan struct{} // closed after each try
}

// Open opens or creates the log in a folder, or at a PostgreSQL URL.
func Open(location string, log *slog.Logger) (*Log, error) {
	db, err := database.Open(database.Briefly(context.Background()), location, Schema)
	if err != nil {
		return nil, err
	}
	l := &Log{
		db: db, log: log, most: maxQueued,
		wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1), stopped: make(chan struct{}), progress: make(chan struct{}),
	}
	if location != "" && !db.OnServer() {
		l.spool = spoolIn(location)
	}
	_ = l.unspool(context.Background()) // each write and each flush tries again
	go l.run()
	return l, nil
}

// ErrClosed means that the log takes no more records.
var ErrClosed = errors.New("the audit log is closed")

// Add takes a record over. It waits for room, and if the record is durable, for the
// disk. It fails only if it must wait and the log cannot be written, or ctx ends.
func (l *Log) Add(ctx context.Context, r Entry, durable bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	hasRoom := func() bool {
		most := maxQueued
		if l.stalled && l.db.OnServer() {
			most = maxOutageQueued
		}
		return len(l.queue) == 0 || len(l.queue) < most && l.bytes+size(r) <= maxQueuedBytes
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
	l.queue, l.bytes = append(l.queue, r), l.bytes+size(r)
	if len(l.queue) == 1 {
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
		bytes = v.Notes.Size() + v.attributeSize() + len(v.Cwd) + len(v.Project) + len(v.CallID) + len(v.Schema) + len(v.Origin)
		for _, list := range [...][]string{v.Roles, v.Scopes, v.Resumed} {
			for _, text := range list {
				bytes += len(text)
			}
		}
	}
	r := e.Record
	return bytes + len(r.Args) + len(r.Reason) + len(r.Tool) + len(r.Server) + len(r.Caller) + len(r.Session) + len(r.CallKind) + len(r.ApprovalId)
}

// Flush returns when the log has all that was added before, and all that any process has spooled.
func (l *Log) Flush(ctx context.Context) error {
	l.mu.Lock()
	err := l.flush(ctx)
	l.mu.Unlock()
	return errors.Join(err, l.unspool(ctx))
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
	for {
		l.awaitRecord()
		select {
		case <-l.hurry:
		case <-time.After(linger):
		}
		last, err := l.write()
		if err == nil && l.retention.Load() != nil && time.Since(trimmed) > time.Second && !l.trim() {
			trimmed = time.Now()
		}
		if last {
			return
		}
		if err != nil {
			time.Sleep(retryTime)
		}
	}
}

// awaitRecord meanwhile moves what this process has spooled to the log, as soon as it can.
func (l *Log) awaitRecord() {
	for l.spooling {
		select {
		case <-l.wake:
			return
		case <-time.After(time.Second):
			l.spooling = l.unspool(context.Background()) != nil
		}
	}
	<-l.wake
}

// write tries to write the start of the queue, and reports whether that was the last try.
func (l *Log) write() (last bool, err error) {
	l.mu.Lock()
	entries, durable, closed := slices.Clip(l.queue[:min(len(l.queue), l.most)]), l.durable > l.written, l.closed
	l.mu.Unlock()
	var written int
	if len(entries) > 0 {
		var ended bool
		watch := time.AfterFunc(stallTime, func() { l.update(func() { l.stalled = l.stalled || !ended }) })
		written, err = l.store(batchOf(entries), durable)
		if slow := !watch.Stop(); slow && err != nil { // so large a batch might never be in time
			l.most = max(len(entries)/2, 1)
		} else if err == nil {
			l.most = min(l.most+l.most/4+1, maxQueued)
		}
		l.update(func() { ended = true })
	}
	l.update(func() {
		for _, e := range l.queue[:written] {
			l.bytes -= size(e)
		}
		l.queue, l.written = slices.Delete(l.queue, 0, written), l.written+int64(written)
		if err != nil {
			err = fmt.Errorf("the audit log cannot be written: %w", err)
			if l.failure == nil {
				l.log.Error("calls will be denied once the audit queue is full", "because", err)
			}
		}
		l.failure, l.stalled = err, err != nil || l.stalled && len(l.queue) >= maxQueued
		last = closed && (err != nil || len(l.queue) == 0)
		if len(l.queue) > 0 || l.closed {
			signal(l.wake)
		}
		if len(l.queue) >= min(batchSize, l.most) || l.durable > l.written || l.closed {
			signal(l.hurry)
		}
	})
	return last, err
}

// store writes a batch to the log, or to the spool while a stopped process keeps the log locked.
func (l *Log) store(b batch, durable bool) (written int, err error) {
	ctx := database.Briefly(context.Background())
	_ = l.unspool(ctx) // older records first, if that can be
	written, err = l.writer.write(ctx, l.db, durable, b)
	if !errors.Is(err, database.ErrLocked) || l.writer.doubtful > 0 {
		l.spooling = false
		return written, err
	}
	if errSpool := l.spool.add(b); errSpool != nil {
		return 0, fmt.Errorf("%w; %w", err, errSpool)
	}
	if !l.spooling {
		l.log.Warn("records wait in the spool until the audit log can be written", "because", err)
	}
	l.spooling = true
	return b.length(), nil
}

// update makes a change that those who wait must see.
func (l *Log) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	close(l.progress)
	l.progress = make(chan struct{})
}

// Backlog is how many records are not yet written.
func (l *Log) Backlog() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.queue)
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
