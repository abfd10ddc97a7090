package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/interlock/interlock/pep/proxy/internal/rpc"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	// Each link may have processes of its own.
	maxLinks, maxLinksEach = 1024, 64
	idleTime               = 30 * time.Minute
	// endTime is how long a link's servers get to end by themselves.
	endTime = 2500 * time.Millisecond
)

// A linkKey has the caller's roles and scopes too, since a link decides as one principal.
type linkKey struct{ caller, rights, session string }

func keyOf(caller *pb.Principal, session string) linkKey {
	sorted := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	return linkKey{caller.GetId(), fmt.Sprintf("%q%q", sorted(caller.GetRoles()), sorted(caller.GetScopes())), session}
}

func newSessionID() string { return rand.Text() }

// links holds the open ones. What find and open return must be released or ended.
type links struct {
	mu     sync.Mutex
	byKey  map[linkKey]*link
	closed bool
	ending sync.WaitGroup
}

func (all *links) find(caller *pb.Principal, session string) *link {
	all.mu.Lock()
	defer all.mu.Unlock()
	l := all.byKey[keyOf(caller, session)]
	if l == nil || l.modern() {
		return nil
	}
	l.users++
	return l
}

func (all *links) open(caller *pb.Principal, session string, opener rpc.Opener, log *slog.Logger) (*link, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	key := keyOf(caller, session)
	if l := all.byKey[key]; l != nil {
		l.users++
		return l, nil
	}
	if err := all.makeRoom(key.caller); err != nil {
		return nil, err
	}
	l := &link{linkKey: key, log: log, users: 1, closed: make(chan struct{}), open: map[string]*request{}, tokens: map[string]*request{}}
	l.idle = time.AfterFunc(idleTime, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if l.users == 0 {
			all.remove(l)
		}
	})
	if l.conn = opener(l.deliver); all.byKey == nil {
		all.byKey = map[linkKey]*link{}
	}
	all.byKey[key] = l
	return l, nil
}

// makeRoom ends the caller's longest unused link if it must, since few clients end their own.
func (all *links) makeRoom(caller string) error {
	var own int
	var stalest *link
	for _, l := range all.byKey {
		if l.caller != caller {
			continue
		}
		if own++; l.users == 0 && (stalest == nil || l.used.Before(stalest.used)) {
			stalest = l
		}
	}
	switch {
	case all.closed:
		return errors.New("the proxy is stopping")
	case own < maxLinksEach && len(all.byKey) < maxLinks:
	case stalest == nil:
		return fmt.Errorf("the limit is %d sessions for a caller, and %d in all", maxLinksEach, maxLinks)
	default:
		all.remove(stalest)
	}
	return nil
}

func (all *links) release(l *link) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if l.users--; all.byKey[l.linkKey] == l {
		l.used = time.Now()
		l.idle.Reset(idleTime)
	}
}

func (all *links) end(l *link) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.remove(l)
}

// remove needs the lock.
func (all *links) remove(l *link) {
	if all.byKey[l.linkKey] != l {
		return
	}
	delete(all.byKey, l.linkKey)
	l.idle.Stop()
	close(l.closed)
	all.ending.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), endTime)
		defer cancel()
		l.conn.Close(ctx)
	})
}

func (all *links) close() {
	all.mu.Lock()
	all.closed = true
	for _, l := range all.byKey {
		all.remove(l)
	}
	all.mu.Unlock()
	all.ending.Wait()
}
