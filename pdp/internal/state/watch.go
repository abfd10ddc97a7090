package state

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/interlock/interlock/pdp/internal/tick"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func (s *Store) publish(topics ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range topics {
		for waiter := range s.topics[topic] {
			signal(waiter)
		}
	}
}

func (s *Store) publishAll() {
	s.mu.Lock()
	topics := slices.Collect(maps.Keys(s.topics))
	s.mu.Unlock()
	s.publish(topics...)
}

// hasWaiters reports whether anyone in this process waits for a change of an approval.
func (s *Store) hasWaiters() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for topic := range s.topics {
		if isOfApprovals(topic) {
			return true
		}
	}
	return false
}

func isOfApprovals(topic string) bool { return topic != anySwitch && topic != anySource }

func (s *Store) subscribe(topic string) (signals <-chan struct{}, stop func()) {
	if isOfApprovals(topic) && !s.db.OnServer() && !s.hasWaiters() {
		defer s.poke() // the feed must take up its quicker pace
	}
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
		delete(s.topics[topic], changed)
		if len(s.topics[topic]) == 0 {
			delete(s.topics, topic)
		}
	}
}

// SwitchSignals has one whenever the switches have changed or a definition has been accepted.
func (s *Store) SwitchSignals() (signals <-chan struct{}, stop func()) { return s.subscribe(anySwitch) }

// SourceSignals has one whenever a [SourceState] or the token files may have changed.
func (s *Store) SourceSignals() (signals <-chan struct{}, stop func()) { return s.subscribe(anySource) }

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

// Await returns an approval once it is no longer pending. It outlasts an outage of the store.
func (s *Store) Await(ctx context.Context, id string) (a *pb.Approval, err error) {
	err = s.watch(ctx, id, func() (bool, error) {
		if a, err = s.Approval(ctx, id); err != nil && !errors.Is(err, ErrNoApproval) && ctx.Err() == nil {
			time.AfterFunc(tick.Idle, func() { s.publish(id) })
			return false, nil
		}
		return a.GetState() != pb.ApprovalPending, err
	})
	return a, err
}

// WatchApprovals calls begin, and then changed with the IDs of the approvals that
// change from before then on.
func (s *Store) WatchApprovals(ctx context.Context, begin func() error, changed func(ids []string) error) error {
	var version, newest int64
	generation := s.Generation()
	const query = "SELECT approvals FROM versions"
	if err := s.db.Reader.QueryRow(ctx, query).Scan(&version); err != nil {
		return err
	}
	if err := begin(); err != nil {
		return err
	}
	return s.watch(ctx, anyApproval, func() (_ bool, err error) {
		if err := s.db.Reader.QueryRow(ctx, query).Scan(&newest); err != nil {
			return false, err
		}
		if newest < version || generation != s.Generation() { // it has been restored or replaced, so any approval may have changed
			version, generation = 0, s.Generation()
		}
		var ids []string
		if ids, version, err = s.changedSince(ctx, version); err != nil {
			return false, err
		}
		return false, changed(ids)
	})
}
