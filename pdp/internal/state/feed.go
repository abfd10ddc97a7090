package state

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	// pollTime is the longest before this process sees what another has changed.
	pollTime  = 100 * time.Millisecond
	sweepTime = time.Minute
)

// ErrClosed ends a wait on a store that is closed.
var ErrClosed = errors.New("the state is closed")

// A feed tells waiters in this process of changes made by any. One query serves
// them all.
type feed struct {
	switches atomic.Pointer[Switches]
	changes  atomic.Pointer[Changes]
	poked    chan struct{}
	stop     context.CancelFunc
	stopped  chan struct{}

	refreshing      sync.Mutex
	approvalVersion int64
	switchVersion   int64

	mu     sync.Mutex
	topics map[string]map[chan struct{}]bool
}

// The topics beside the IDs of approvals.
const (
	anyApproval = "approvals"
	anySwitch   = "switches"
)

func (s *Store) startFeed() error {
	ctx, stop := context.WithCancel(context.Background())
	s.stop, s.stopped, s.poked, s.topics = stop, make(chan struct{}), make(chan struct{}, 1), map[string]map[chan struct{}]bool{}
	s.changes.Store(new(Changes))
	if err := s.Refresh(ctx); err != nil {
		stop()
		return err
	}
	go s.follow(ctx)
	return nil
}

func (s *Store) stopFeed() {
	s.stop()
	<-s.stopped
}

func (s *Store) poke() { signal(s.poked) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *Store) follow(ctx context.Context) {
	defer close(s.stopped)
	poll, sweep := time.NewTicker(pollTime), time.NewTimer(time.Second)
	var failing bool
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-s.poked:
			err = s.Refresh(ctx)
		case <-poll.C:
			err = s.Refresh(ctx)
		case <-sweep.C:
			err = s.Sweep(ctx)
			sweep.Reset(sweepTime)
		}
		if err != nil && !failing && ctx.Err() == nil {
			s.log.Error("the state cannot be kept up to date", "cause", err)
		}
		failing = err != nil
	}
}

// Refresh looks for changes now.
func (s *Store) Refresh(ctx context.Context) error {
	var approvals, switches, definitions int64
	var anyLapsed bool
	err := s.db.Reader.QueryRowContext(ctx,
		"SELECT approvals, switches, definitions, EXISTS (SELECT 1 FROM approvals WHERE open = 1 AND ends <= ?) FROM versions",
		s.now().UnixNano()).Scan(&approvals, &switches, &definitions, &anyLapsed)
	if err == nil {
		err = s.catchUp(ctx, approvals, switches, definitions)
	}
	if err == nil && anyLapsed {
		err = s.write(ctx, false, (*change).closeLapsed)
	}
	return err
}

func (s *Store) catchUp(ctx context.Context, approvals, switches, definitions int64) error {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	if definitions > s.Changes().Version {
		if err := s.loadChanges(ctx, definitions); err != nil {
			return err
		}
	}
	known := s.switches.Load()
	if known == nil {
		s.approvalVersion = approvals
	}
	if known == nil || switches > s.switchVersion || known.anyEnded(s.now()) {
		loaded, err := s.loadSwitches(ctx)
		if err != nil {
			return err
		}
		s.switches.Store(&loaded)
		s.switchVersion = switches
		s.publish(anySwitch)
	}
	if approvals > s.approvalVersion {
		ids, _, err := s.changedSince(ctx, s.approvalVersion)
		if err != nil {
			return err
		}
		s.approvalVersion = approvals
		s.publish(append(ids, anyApproval)...)
	}
	return nil
}

func (s *Store) changedSince(ctx context.Context, version int64) (ids []string, last int64, err error) {
	last = version
	ids, err = database.Collect(ctx, s.db.Reader, func(rows *sql.Rows, id *string) error { return rows.Scan(id, &last) },
		"SELECT id, version FROM approvals WHERE version > ? ORDER BY version", version)
	return ids, last, err
}

func (s *Store) publish(topics ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range topics {
		for waiter := range s.topics[topic] {
			signal(waiter)
		}
	}
}

func (s *Store) subscribe(topic string) (signals <-chan struct{}, stop func()) {
	changed := make(chan struct{}, 1)
	s.mu.Lock()
	if s.topics[topic] == nil {
		s.topics[topic] = map[chan struct{}]bool{}
	}
	s.topics[topic][changed] = true
	s.mu.Unlock()
	return changed, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.topics[topic], changed); len(s.topics[topic]) == 0 {
			delete(s.topics, topic)
		}
	}
}

// SwitchSignals has one whenever the switches have changed or a definition has been accepted.
func (s *Store) SwitchSignals() (signals <-chan struct{}, stop func()) { return s.subscribe(anySwitch) }

// watch calls look at once, and after each change under a topic, until it is done.
func (s *Store) watch(ctx context.Context, topic string, look func() (done bool, err error)) error {
	changed, stop := s.subscribe(topic)
	defer stop()
	for {
		if done, err := look(); done || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-s.stopped:
			return ErrClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Await returns an approval once it is no longer pending.
func (s *Store) Await(ctx context.Context, id string) (a *pb.Approval, err error) {
	err = s.watch(ctx, id, func() (bool, error) {
		a, err = s.Approval(ctx, id)
		return a.GetState() != pb.ApprovalPending, err
	})
	return a, err
}

// WatchApprovals calls begin, and then changed with the IDs of the approvals that
// change from before then on.
func (s *Store) WatchApprovals(ctx context.Context, begin func() error, changed func(ids []string) error) error {
	var version int64
	if err := s.db.Reader.QueryRowContext(ctx, "SELECT approvals FROM versions").Scan(&version); err != nil {
		return err
	}
	if err := begin(); err != nil {
		return err
	}
	return s.watch(ctx, anyApproval, func() (_ bool, err error) {
		var ids []string
		if ids, version, err = s.changedSince(ctx, version); err != nil {
			return false, err
		}
		return false, changed(ids)
	})
}
