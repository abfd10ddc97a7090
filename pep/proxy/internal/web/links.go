package web

import (
	"cmp"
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
// Claims are no part of it: they change with each refresh of a token, so each message brings its own.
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
	l.conn = opener(l.deliver)
	if all.byKey == nil {
		all.byKey = map[linkKey]*link{}
	}
	all.byKey[key] = l
	return l, nil
}

// makeRoom ends a link if it must, since few clients end their own. It is the longest unused
// one of the caller, or, if all callers together have too many, of the one that has the most.
func (all *links) makeRoom(caller string) error {
	counts := map[string]int{}
	for _, l := range all.byKey {
		counts[l.caller]++
	}
	hasShare := counts[caller] >= maxLinksEach
	switch {
	case all.closed:
		return errors.New("the proxy is stopping")
	case !hasShare && len(all.byKey) < maxLinks:
		return nil
	}
	var unused []*link
	for _, l := range all.byKey {
		if l.users == 0 && (l.caller == caller || !hasShare && counts[l.caller] > counts[caller]+1) {
			unused = append(unused, l)
		}
	}
	if unused == nil {
		return fmt.Errorf("the limit is %d sessions for a caller, and %d in all", maxLinksEach, maxLinks)
	}
	all.remove(slices.MinFunc(unused, func(a, b *link) int { return cmp.Or(counts[b.caller]-counts[a.caller], a.used.Compare(b.used)) }))
	return nil
}

func (all *links) release(l *link) {
	all.mu.Lock()
	defer all.mu.Unlock()
	l.users--
	if all.byKey[l.linkKey] == l {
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
