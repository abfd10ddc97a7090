// Package merge serves several servers as one. Tools, prompts and tasks get their
// server's prefix, and so do the IDs of its requests.
package merge

import (
	"context"
	"log/slog"
	"strings"
	"sync"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/share"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// A Member is one of the servers. No prefix may start with another.
type Member struct {
	Name, Prefix string
	Open         rpc.Opener
}

type member struct {
	Member
	conn rpc.Conn

	// The lock of merged guards these.
	pending       map[string]func(rpc.Message) // by the client's ID. An empty message means cancelled.
	capabilities  rawjson.Object               // nil if they are not known
	overdue       map[string]bool              // the methods for which it has let a wait run out, and said nothing since
	announced     map[string]bool              // the lists that came too late, and of which the client was told
	otherRevision bool                         // it does not speak the client's revision
	templates     map[string]bool
}

type merged struct {
	members  []*member
	deliver  func(rpc.Message)
	log      *slog.Logger
	gathered share.Account // for the replies that wait for those of other servers, or for the client
	gathers  sync.RWMutex  // each holds it for reading
	// acknowledging keeps a subscription's notifications behind its acknowledgement.
	acknowledging sync.Mutex

	mu        sync.Mutex
	owners    map[string]*member // of the resources that were listed
	listening map[string]bool    // open subscriptions, to whether they are acknowledged
}

// Open returns the way to the servers as one.
func Open(members []Member, gathered share.Account, log *slog.Logger) rpc.Opener {
	return func(deliver func(rpc.Message)) rpc.Conn {
		g := &merged{deliver: deliver, gathered: gathered, log: log, owners: map[string]*member{}, listening: map[string]bool{}}
		for _, m := range members {
			one := &member{Member: m, pending: map[string]func(rpc.Message){}, templates: map[string]bool{}, overdue: map[string]bool{}, announced: map[string]bool{}}
			one.conn = m.Open(func(m rpc.Message) { g.receive(one, m) })
			g.members = append(g.members, one)
		}
		return g
	}
}

func (g *merged) Close(ctx context.Context) {
	g.mu.Lock()
	clear(g.listening)
	g.mu.Unlock()
	var all sync.WaitGroup
	for _, one := range g.members {
		all.Go(func() { one.conn.Close(ctx) })
	}
	all.Wait()
	for _, one := range g.members {
		g.mu.Lock()
		pending := one.pending
		one.pending = map[string]func(rpc.Message){}
		g.mu.Unlock()
		for _, handle := range pending {
			handle(rpc.Message{})
		}
	}
	g.gathers.Lock()
	defer g.gathers.Unlock()
}

func (g *merged) Send(m rpc.Message) {
	switch {
	case m.IsResponse():
		if one, id := g.split(m.ID); one != nil && rawjson.Value(id).IsValid() && rpc.Identifier(rawjson.Value(id)) != nil {
			one.conn.Send(one.untag(m.Set(rawjson.Value(id), "id")))
		}
	case m.Method == rpc.Cancelled:
		g.cancel(m)
	case m.ID == nil:
		for _, one := range g.members {
			one.conn.Send(m)
		}
	default:
		g.request(m)
	}
}

func (g *merged) request(m rpc.Message) {
	switch m.Method {
	case rpc.Initialize, rpc.Discover:
		g.greet(m)
	case rpc.CallTool:
		g.byName(m, "Unknown tool: ", "params", "name")
	case rpc.GetPrompt:
		g.byName(m, "Unknown prompt: ", "params", "name")
	case "tasks/get", "tasks/result", "tasks/update", "tasks/cancel":
		g.byName(m, "Unknown task: ", "params", "taskId")
	case "completion/complete":
		if uri := m.At("params", "ref", "uri"); uri != nil {
			g.inTurn(m, g.holders(m, rpc.String(uri)), rpc.Message{})
		} else {
			g.byName(m, "Unknown prompt: ", "params", "ref", "name")
		}
	case rpc.Read:
		g.inTurn(m, g.holders(m, rpc.String(m.Params.Get("uri"))), rpc.Message{})
	case "resources/subscribe", "resources/unsubscribe":
		g.toAll(m, g.holders(m, rpc.String(m.Params.Get("uri"))))
	case "logging/setLevel":
		g.toAll(m, g.having(m, "logging"))
	case rpc.Listen:
		g.listen(m)
	case "ping":
		g.deliver(success(m, nil))
	default:
		if kind, ok := lists[m.Method]; ok {
			g.list(m, kind)
		} else {
			g.deliver(rpc.Failure(m.ID, rpc.CodeNoMethod, "Interlock serves several servers as one, and cannot tell which this method is for."))
		}
	}
}

// split returns the member whose prefix a string has, and the rest of it.
func (g *merged) split(prefixed rawjson.Value) (*member, string) {
	text := rpc.String(prefixed)
	for _, one := range g.members {
		if rest, ok := strings.CutPrefix(text, one.Prefix); ok {
			return one, rest
		}
	}
	return nil, ""
}

func (g *merged) byName(m rpc.Message, unknown string, path ...string) {
	one, name := g.split(m.At(path...))
	if one == nil {
		g.deliver(rpc.Failure(m.ID, rpc.CodeInvalidParams, unknown+rpc.String(m.At(path...))))
		return
	}
	g.ask(one, m.Set(rawjson.Quote(name), path...), func(answer rpc.Message) {
		if answer.Text != nil {
			g.deliver(one.tag(answer))
		}
	})
}

// ask calls handle with the response, or with an empty message if none will come.
func (g *merged) ask(one *member, m rpc.Message, handle func(rpc.Message)) {
	g.mu.Lock()
	one.pending[rpc.Key(m.ID)] = handle
	g.mu.Unlock()
	one.conn.Send(m)
}

// take returns the handler of a request, or nil, and forgets it.
func (g *merged) take(one *member, id rawjson.Value) func(rpc.Message) {
	g.mu.Lock()
	defer g.mu.Unlock()
	key, _ := rpc.Find(one.pending, id)
	handle := one.pending[key]
	delete(one.pending, key)
	return handle
}

func (g *merged) cancel(notice rpc.Message) {
	id := notice.Params.Get("requestId")
	g.mu.Lock()
	delete(g.listening, rpc.Key(id))
	g.mu.Unlock()
	for _, one := range g.members {
		if handle := g.take(one, id); handle != nil {
			one.conn.Send(notice)
			handle(rpc.Message{})
		}
	}
}

func (g *merged) receive(one *member, m rpc.Message) {
	g.mu.Lock()
	clear(one.overdue)
	g.mu.Unlock()
	switch {
	case m.IsResponse():
		if handle := g.take(one, m.ID); handle != nil {
			handle(m)
		}
		return
	case m.IsRequest():
		m = m.Set(one.prefixed(string(m.ID)), "id")
	case m.Method == rpc.Cancelled:
		m = m.Set(one.prefixed(string(m.Params.Get("requestId"))), "params", "requestId")
	case m.Meta.Get(rpc.SubscriptionKey) != nil && !g.subscribed(one, m):
		return
	}
	g.deliver(one.tag(m))
}

func (one *member) prefixed(text string) rawjson.Value { return rawjson.Quote(one.Prefix + text) }

// success answers a request with what the servers have said together.
func success(request rpc.Message, result rawjson.Object) rpc.Message {
	if request.IsModern() {
		result = result.With("resultType", rawjson.Quote("complete")).With("_meta", rawjson.Value(`{"io.modelcontextprotocol/serverInfo":`+rpc.OwnInfo+"}"))
	}
	return rpc.Success(request.ID, result.JSON())
}
