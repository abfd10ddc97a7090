// Package session guards the conversation between one client and one server. The
// two sides number their requests independently.
package session

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"

	pb "github.com/interlock/interlock/proto/interlock/v1"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/semaphore"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/tasks"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
	"github.com/interlock/interlock/pep/proxy/internal/upstream"
)

// Config has no defaults.
type Config struct {
	Guard *pep.Guard
	Log   *slog.Logger
	// Tracer is nil unless calls get spans.
	Tracer trace.Tracer
	// ID names the session to the policy.
	ID string
	// Passed says whether the client's hook has passed a call of a tool.
	Passed func(pep.Call) *pb.Resumption
	// Root, if set, is where relative paths start. Otherwise that is the client's
	// first root, else Fallback, else the guard's root.
	Root, Fallback string
	// Tasks is the server's, and Caller the ID of the client's principal.
	Tasks  *tasks.Calls
	Caller string
	// Shared says that the client is one of many. It then reaches only its caller's
	// tasks, and its roots mean nothing on this machine.
	Shared bool
	// OverHTTP says that the server takes mirrored headers.
	OverHTTP bool
	// Budgets is the proxy's, and Holder the name under which this session draws on them.
	Budgets Budgets
	Holder  string
	// Died, if set, is asked at the end. If the server has ended by itself, its open requests get an error.
	Died func() bool
}

type session struct {
	Config
	ctx                context.Context
	end                context.CancelFunc
	wanted             context.Context // of all the client's requests
	withdrawAll        context.CancelFunc
	latest             atomic.Pointer[pep.Guard] // for the sender of the client's last message
	client             func(rpc.Message)
	server             rpc.Conn
	opened             chan struct{}
	toClient, toServer rpc.Questions
	roots              *roots
	holds              *holds
	backlog            backlog
	queue              *queue // the client's messages, behind the calls that are being decided
	overtaken          *queue // the calls that have given up their turn there
	outbox             *queue // the same, while they wait for the server to read
	notices            *queue // the server's notifications and requests
	responses          *pool  // the server's, while they are checked
	room               room   // for both of those
	requests           openRequests
	lists              toolLists
	tools              adapter.Catalog
}

// Guard returns a guarded way to a server, on which Send waits neither for a decision
// nor for the server. Once life has ended, all is refused.
func Guard(life context.Context, config Config, server rpc.Opener) rpc.Opener {
	return func(deliver func(rpc.Message)) rpc.Conn {
		s := &session{
			Config: config, client: deliver, opened: make(chan struct{}),
			roots: &roots{fixed: config.Root, fallback: config.Fallback, asked: map[string]bool{}},
			lists: toolLists{expected: map[string]int{}, subscriptions: map[string]rawjson.Value{}},
			queue: newQueue(), overtaken: newQueue(), outbox: newQueue(), notices: newQueue(), responses: newPool(),
		}
		s.latest.Store(config.Guard)
		s.backlog.requests = config.Budgets.requests.Of(config.Holder)
		s.backlog.others = config.Budgets.others.Of(config.Holder)
		s.backlog.overHTTP = config.OverHTTP
		s.room.own = semaphore.NewWeighted(maxPassing)
		if config.Shared {
			s.room.all = config.Budgets.passing.Of(config.Holder)
		}
		s.ctx, s.end = context.WithCancel(life)
		s.wanted, s.withdrawAll = context.WithCancel(s.ctx)
		s.holds = newHolds(s.ctx)
		s.server = server(s.fromServer)
		close(s.opened)
		go s.Guard.WatchTools(s.ctx, s.refilter)
		return s
	}
}

// guardOf returns the guard for a request, and for its answer. For what belongs to no request, that is the latest.
func (s *session) guardOf(info requestInfo) *pep.Guard { return cmp.Or(info.guard, s.latest.Load()) }

// Close withdraws the approvals of held calls, and passes on all that the server has sent.
// Requests that the server has not got are dropped when ctx ends: a stdio client may
// still read their answers. One over HTTP cannot, so its requests are dropped at once.
func (s *session) Close(ctx context.Context) {
	defer s.holds.close()
	defer s.end()
	s.holds.end()
	if s.Shared {
		s.withdrawAll()
	}
	defer context.AfterFunc(ctx, s.withdrawAll)()
	for _, q := range []*queue{s.queue, s.overtaken, s.outbox} {
		select {
		case <-q.drained():
		case <-ctx.Done():
		}
	}
	s.server.Close(ctx)
	delivered := make(chan struct{})
	go func() {
		defer close(delivered)
		if s.Died != nil && s.Died() {
			for _, request := range s.requests.all() {
				s.respond(upstream.Unanswered(request))
			}
		}
		<-s.notices.drained()
		s.responses.wait()
	}()
	select {
	case <-delivered:
	case <-s.ctx.Done():
	}
}

func (s *session) fromServer(m rpc.Message) {
	<-s.opened
	switch {
	case !m.IsResponse():
		s.notify(m)
	case !s.toServer.Take(m):
		s.respond(m)
	}
}
