package merge

import (
	"fmt"
	"slices"
	"time"

	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// gatherTimeout is how long all the servers wait for one.
const gatherTimeout = 8 * time.Second

// MaxGathered is the limit of the budget for replies to requests that go to several servers.
const MaxGathered = 64 << 20

var errGathered = fmt.Errorf("%d MiB of lists are already waiting", MaxGathered>>20)

// A reply is a member's first answer to a request that went to several.
type reply struct {
	from *member
	rpc.Message
}

// A fanout is one request to several members.
type fanout struct {
	to []*member
	// build returns the request for one of them.
	build func(*member) rpc.Message
	// done gets the replies that came in time, in the members' order, unless the
	// request is cancelled.
	done func([]reply)
	// later, if set, gets what comes after a member's first answer, or too late.
	later func(reply)
}

func (g *merged) gather(f fanout) {
	replies, waiting := make(chan reply, len(f.to)), map[*member]bool{}
	for _, one := range f.to {
		waiting[one] = true
	}
	var size int // on the account. Like waiting, it needs the lock.
	g.gathers.RLock()
	for _, one := range f.to {
		g.ask(one, f.build(one), func(m rpc.Message) {
			g.mu.Lock()
			awaited := waiting[one]
			delete(waiting, one)
			switch {
			case !awaited:
			case m.Text == nil || g.gathered.Take(len(m.Text)):
				size += len(m.Text)
				replies <- reply{one, m}
			default:
				replies <- reply{one, rpc.Dropped(m.ID, errGathered)}
			}
			g.mu.Unlock()
			if !awaited && f.later != nil && m.Text != nil {
				f.later(reply{one, m})
			}
		})
	}
	deadline := time.AfterFunc(gatherTimeout, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		for one := range waiting {
			request := f.build(one)
			one.overdue[request.Method] = true
			replies <- reply{one, rpc.Failure(request.ID, rpc.CodeInternal, "The server has not answered in time.")}
		}
		clear(waiting)
	})
	go func() {
		defer g.gathers.RUnlock()
		defer deadline.Stop()
		defer func() {
			g.mu.Lock()
			defer g.mu.Unlock()
			clear(waiting)
			g.gathered.Give(size)
		}()
		all := make([]reply, len(f.to))
		for range f.to {
			r := <-replies
			if r.Text == nil {
				return
			}
			all[slices.Index(f.to, r.from)] = r
		}
		f.done(all)
	}()
}

func same(m rpc.Message) func(*member) rpc.Message { return func(*member) rpc.Message { return m } }

// successes logs the other replies. If there are only those, it answers with the first.
func (g *merged) successes(request rpc.Message, all []reply) (kept []reply, goOn bool) {
	for _, r := range all {
		if !r.Failed() {
			kept = append(kept, r)
		} else if r.Code() != rpc.CodeNoMethod || request.Method == rpc.Initialize {
			g.log.Warn("going on without a server", "server", r.from.Name, "method", request.Method, "because", rpc.String(r.At("error", "message")))
		}
	}
	if len(kept) == 0 && len(all) > 0 {
		g.deliver(all[0].Message)
		return nil, false
	}
	return kept, true
}

// toAll succeeds if any of the members does.
func (g *merged) toAll(m rpc.Message, to []*member) {
	g.gather(fanout{to: to, build: same(m), done: func(all []reply) {
		if _, goOn := g.successes(m, all); goOn {
			g.deliver(success(m, nil))
		}
	}})
}

// having returns the members that can be expected to answer a request that needs a
// capability. One that ignores some other method is still among them.
func (g *merged) having(m rpc.Message, capability string) []*member {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.members), func(one *member) bool {
		silent := one.overdue[m.Method] || one.overdue[rpc.Initialize] || one.overdue[rpc.Discover]
		return silent || one.otherRevision || capability != "" && one.capabilities != nil && one.capabilities.Get(capability) == nil
	})
}
