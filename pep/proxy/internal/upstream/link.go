package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/login"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

const (
	// maxStanding is how many subscriptions are renewed after a loss.
	maxStanding = 10_000
	greetTime   = 30 * time.Second
	// A connection that lasts steadyTime starts the back-off anew.
	steadyTime = 10 * time.Second
	// A request cuts the back-off short, to impatience.
	impatience = time.Second
)

// A link is a server over all its connections. It makes the first at the first
// request. After a loss it repeats a legacy client's handshake and subscriptions.
type link struct {
	life    context.Context
	server  Server
	options Options
	deliver func(rpc.Message)

	outbox           chan rpc.Message
	closing, stopped chan struct{}
	leaving          sync.WaitGroup

	// These belong to run.
	greeting rpc.Message
	standing map[string]rpc.Message
	delay    time.Duration
	failed   time.Time
	unsigned error         // why the last connection was lost, if that was for want of a token
	awaited  *login.Needed // the last call for a sign-in, until it is met

	mu     sync.Mutex
	conn   *connection // only run sets it
	closed bool
}

// Link returns a way to a server that outlasts its failures. Send waits until the
// message before has gone.
func Link(life context.Context, server Server, options Options) rpc.Opener {
	return func(deliver func(rpc.Message)) rpc.Conn {
		l := &link{
			life: life, server: server, options: options, deliver: deliver, standing: map[string]rpc.Message{},
			outbox: make(chan rpc.Message), closing: make(chan struct{}), stopped: make(chan struct{}),
		}
		l.options.refusals = make(chan *login.Needed, 1)
		go l.run()
		return l
	}
}

func (l *link) Send(m rpc.Message) {
	select {
	case l.outbox <- m:
	case <-l.closing:
		l.refuse(m, errUnsent)
	}
}

func (l *link) refuse(m rpc.Message, cause error) {
	if m.IsRequest() && !m.IsWithdrawn() {
		l.deliver(failure(m, cause))
	}
}

func (l *link) Close(ctx context.Context) {
	close(l.closing)
	select {
	case <-l.stopped:
	case <-ctx.Done():
	}
	l.mu.Lock()
	l.closed = true
	conn := l.conn
	l.mu.Unlock()
	if conn != nil {
		conn.close(ctx)
	}
	l.leaving.Wait()
	if l.options.Login != nil {
		l.options.Login.Close()
	}
}

func (l *link) run() {
	defer close(l.stopped)
	for {
		var gone <-chan struct{}
		var retry, poll <-chan time.Time
		if l.conn != nil {
			gone = l.conn.gone
		} else if l.greeting.Text != nil && neededIn(l.unsigned) == nil {
			retry = time.After(time.Until(l.failed.Add(l.delay)))
		}
		if l.awaited != nil {
			poll = time.After(loginPoll)
		}
		select {
		case m := <-l.outbox:
			l.forward(m)
		case <-gone:
			l.drop()
		case <-retry:
			l.reconnect()
		case l.awaited = <-l.options.refusals:
		case <-poll:
			l.checkLogin()
		case <-l.closing:
			return
		}
	}
}

func (l *link) forward(m rpc.Message) {
	if m.IsWithdrawn() {
		return
	}
	greets := m.Method == rpc.Initialize && !m.IsModern()
	if greets {
		l.greeting = rpc.Message{}
		if l.conn != nil && l.conn.greeted {
			l.replace(nil)
		}
		defer func() { l.greeting = m }()
	}
	defer l.remember(m)
	for range 2 { // a loss may show only now
		if l.conn == nil && m.IsRequest() && (greets || time.Since(l.failed) >= min(l.delay, impatience)) {
			l.reconnect()
		}
		if l.conn == nil {
			break
		}
		l.conn.greeted = l.conn.greeted || greets
		if l.conn.send(m) {
			return
		}
		l.drop()
	}
	l.refuse(m, cmp.Or(l.unsigned, errUnsent))
}

func (l *link) remember(m rpc.Message) {
	switch uri := "subscribe " + rpc.String(m.Params.Get("uri")); {
	case !m.IsRequest():
	case m.Method == "logging/setLevel":
		l.standing[m.Method] = m
	case m.Method == "resources/subscribe" && len(l.standing) < maxStanding:
		l.standing[uri] = m
	case m.Method == "resources/unsubscribe":
		delete(l.standing, uri)
	}
}

// replace reports false once the link is closed, and then ends the next connection too.
func (l *link) replace(next *connection) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		l.greeting = rpc.Message{}
		if next != nil {
			next.close(expired())
		}
		return false
	}
	if old := l.conn; old != nil {
		l.leaving.Go(func() { old.close(expired()) })
	}
	l.conn = next
	return true
}

// drop gives up a connection that is lost.
func (l *link) drop() {
	<-l.conn.gone
	lasted, cause := time.Since(l.conn.began), l.conn.cause
	if !l.replace(nil) {
		return
	}
	l.backOff(cause)
	if lasted > steadyTime || errors.Is(cause, errForgotten) && lasted > l.delay {
		l.delay = 0
	}
}

func (l *link) backOff(cause error) {
	l.options.Log.Warn("the server is down", "because", cause)
	l.failed, l.delay = time.Now(), longer(l.delay)
	l.unsigned = nil
	if isOfLogin(cause) {
		l.unsigned = cause
	}
	if neededIn(cause) != nil {
		l.delay = 0 // the first request after a sign-in must not be turned away
	}
}

func (l *link) reconnect() {
	conn, err := connect(l.life, l.server, l.options, l.deliver)
	if err != nil {
		l.backOff(err)
		return
	}
	if !l.replace(conn) || l.greeting.Text == nil {
		return
	}
	conn.greeted = true
	defer time.AfterFunc(greetTime, func() {
		conn.lose(errUnanswered)
		conn.close(expired())
	}).Stop()
	select {
	case answer := <-conn.ask(l.greeting):
		if !answer.Failed() {
			l.resume(answer)
			return
		}
		conn.lose(fmt.Errorf("it refused the handshake, with the code %d", answer.Code()))
	case <-conn.gone:
	}
	<-conn.gone
	if l.replace(nil) {
		l.backOff(conn.cause)
	}
}

// expired returns a context for a close that waits for nothing.
func expired() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func (l *link) resume(answer rpc.Message) {
	l.options.Log.Info("the server is back")
	l.conn.send(rpc.Newf(`"method":%q`, rpc.Initialized))
	for _, key := range slices.Sorted(maps.Keys(l.standing)) {
		l.conn.ask(l.standing[key])
	}
	for _, notice := range rpc.ListsChanged(answer.Inner("result").Inner("capabilities")) {
		l.deliver(notice)
	}
}
