package state

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
	"github.com/interlock/interlock/pdp/internal/tick"
)

// pollTime is the longest before a call, or one who waits for an approval, sees what another
// process has changed in a folder. A server says when something changes.
const pollTime = 50 * time.Millisecond

// ErrClosed ends a wait on a store that is closed.
var ErrClosed = errors.New("the state is closed")

// A feed tells waiters in this process of changes made by any. One query serves
// them all.
type feed struct {
	switches atomic.Pointer[Switches]
	changes  atomic.Pointer[Changes]
	data     atomic.Pointer[LiveData]
	poked    chan struct{}
	stop     context.CancelFunc
	stopped  <-chan struct{}
	running  sync.WaitGroup

	refreshing sync.Mutex
	known      atomic.Pointer[versions]  // nil before the first look
	looked     atomic.Pointer[time.Time] // when the last look began

	mu     sync.Mutex
	topics map[string]map[chan struct{}]bool
}

// versions counts the changes of each kind. A server that is restored from a copy counts some again.
type versions struct {
	approvals, switches, definitions, sources, data int64
	generation                                      int64 // of the file that they were read from
}

// The topics beside the IDs of approvals.
const (
	anyApproval = "approvals"
	anySwitch   = "switches"
	anySource   = "sources"
)

// startFeed looks for changes at least once in each idle time, also for what has lapsed.
func (s *Store) startFeed(idle time.Duration) error {
	ctx, stop := context.WithCancel(context.Background())
	s.stop, s.stopped, s.poked, s.topics = stop, ctx.Done(), make(chan struct{}, 1), map[string]map[chan struct{}]bool{}
	s.changes.Store(new(Changes))
	if err := s.Refresh(ctx); err != nil {
		stop()
		return err
	}
	s.running.Go(func() { s.follow(ctx, idle) })
	s.running.Go(func() { s.db.Listen(ctx, s.poke) })
	s.running.Go(func() { s.tidy(ctx) })
	return nil
}

func (s *Store) poke() { signal(s.poked) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *Store) follow(ctx context.Context, idle time.Duration) {
	for {
		every := idle
		if !s.db.OnServer() && s.hasWaiters() {
			every = pollTime
		}
		select {
		case <-ctx.Done():
			return
		case <-s.poked:
		case <-time.After(tick.Until(every)):
		}
		anyLapsed, err := s.look(ctx)
		if ctx.Err() == nil {
			s.report(err)
		}
		if anyLapsed {
			_ = s.write(ctx, false, (*change).closeLapsed) // the next look finds them again
		}
	}
}

// Generation changes when another state has taken this one's place. Whatever this
// process has stored may then be missing.
func (s *Store) Generation() int64 { return s.db.Generation() }

// Fresh is [Store.Stale] for a call that begins at a time. It first looks for changes, if the last look is too long ago.
func (s *Store) Fresh(ctx context.Context, now time.Time) error {
	if !s.db.OnServer() && s.stop != nil && now.Sub(*s.looked.Load()) > pollTime {
		s.report(s.Refresh(context.WithoutCancel(ctx)))
	}
	return s.Stale()
}

// AwaitSeen returns once any process would see a change that has been made, at its next call.
func (s *Store) AwaitSeen() { time.Sleep(pollTime) }

// Refresh looks for changes now. It only reads, and so waits for no other process.
func (s *Store) Refresh(ctx context.Context) error {
	anyLapsed, err := s.look(ctx)
	if anyLapsed {
		s.poke()
	}
	return err
}

func (s *Store) look(ctx context.Context) (anyLapsed bool, err error) {
	defer s.looked.Store(new(time.Now()))
	var now versions
	read := func() error {
		defer func() { now.generation = s.Generation() }()
		return s.db.Reader.QueryRow(ctx, "SELECT approvals, switches, definitions, sources, data, EXISTS (SELECT 1 FROM approvals WHERE open = true AND ends <= $1) FROM versions",
			s.now().UnixNano()).Scan(&now.approvals, &now.switches, &now.definitions, &now.sources, &now.data, &anyLapsed)
	}
	if err := read(); err != nil {
		return false, err
	}
	if known := s.known.Load(); known != nil && *known == now && !s.Switches().anyEnded(s.now()) {
		return anyLapsed, nil
	}
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	if err := read(); err != nil { // another look may have seen more meanwhile
		return false, err
	}
	return anyLapsed, s.catchUp(ctx, now)
}

func (s *Store) catchUp(ctx context.Context, now versions) error {
	known := cmp.Or(s.known.Load(), &versions{approvals: now.approvals, switches: -1, data: -1})
	if s.known.Load() != nil && now.generation != known.generation {
		s.log.Warn("the state has been replaced: this process now goes by the new one, and its switches, grants and limits")
		known = &versions{approvals: now.approvals, switches: -1, definitions: -1, data: -1}
		defer s.publishAll()
	}
	if now.data != known.data {
		s.data.Store(newLiveData())
	}
	if now.definitions != known.definitions {
		if err := s.loadChanges(ctx); err != nil {
			return err
		}
	}
	if now.switches != known.switches || s.Switches().anyEnded(s.now()) {
		loaded, err := s.loadSwitches(ctx)
		if err != nil {
			return err
		}
		s.switches.Store(loaded)
		s.publish(anySwitch)
	}
	if now.sources != known.sources {
		s.publish(anySource)
	}
	if now.approvals != known.approvals {
		ids, _, err := s.changedSince(ctx, min(known.approvals, now.approvals-1))
		if err != nil {
			return err
		}
		s.publish(append(ids, anyApproval)...)
	}
	s.known.Store(&now)
	return nil
}

func (s *Store) changedSince(ctx context.Context, version int64) (ids []string, last int64, err error) {
	last = version
	ids, err = database.Collect(ctx, s.db.Reader, func(row database.Row, id *string) error { return row.Scan(id, &last) },
		"SELECT id, version FROM approvals WHERE version > $1 ORDER BY version", version)
	return ids, last, err
}
