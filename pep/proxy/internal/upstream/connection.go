package upstream

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// discoverTime is how long silence lasts before it marks a server as legacy.
const discoverTime = 10 * time.Second

// A connection is one process of a server, or one session with it. When it is lost,
// each request that is open gets an error.
type connection struct {
	transport rpc.Conn
	deliver   func(rpc.Message)
	began     time.Time
	greeted   bool
	gone      chan struct{}

	mu      sync.Mutex
	cause   error                       // of its loss
	open    map[string]rpc.Message      // the client's requests, as their IDs and methods
	asked   map[string]rawjson.Value    // the IDs of the server's
	own     map[string]chan rpc.Message // the proxy's
	passing int                         // responses that are being delivered
	settled chan struct{}               // if set, it is closed when none is, and no request is open
}

func connect(life context.Context, server Server, options Options, deliver func(rpc.Message)) (*connection, error) {
	c := &connection{
		deliver: deliver, began: time.Now(), gone: make(chan struct{}),
		open: map[string]rpc.Message{}, asked: map[string]rawjson.Value{}, own: map[string]chan rpc.Message{},
	}
	if server.URL != "" {
		reply := func(m rpc.Message) { c.transport.Send(m) }
		c.transport = newRemote(life, server, receiver{options, c.receive, reply}, c.lose)
		return c, nil
	}
	process, err := Start(life, server, options)
	if err != nil {
		return nil, err
	}
	c.transport = process.Open(c.receive)
	go func() {
		process.Wait()
		ctx, cancel := context.WithTimeout(life, time.Second)
		defer cancel()
		process.Close(ctx)
		c.lose(fmt.Errorf("it has ended, with status %d", process.Status()))
	}()
	return c, nil
}

// send reports false if the connection was lost before the message could go.
func (c *connection) send(m rpc.Message) bool {
	c.mu.Lock()
	if c.cause != nil {
		c.mu.Unlock()
		return false
	}
	wanted := true
	switch key := rpc.Key(m.ID); {
	case m.IsRequest() && m.Method == rpc.Initialize:
		c.open[key] = m // for [standIn]
	case m.IsRequest():
		c.open[key] = rpc.Message{ID: m.ID, Method: m.Method}
	case m.IsResponse(): // it may be meant for an earlier connection
		key, wanted = rpc.Find(c.asked, m.ID)
		delete(c.asked, key)
	case m.Method == rpc.Cancelled:
		c.settle(m.Params.Get("requestId"))
	}
	c.mu.Unlock()
	if m.Method == rpc.Discover {
		time.AfterFunc(discoverTime, func() { c.giveUp(m) })
	}
	if wanted {
		c.transport.Send(m)
	}
	return true
}

// settle needs the lock.
func (c *connection) settle(id rawjson.Value) (wasOpen bool) {
	key, wasOpen := rpc.Find(c.open, id)
	delete(c.open, key)
	c.checkSettled()
	return wasOpen
}

func (c *connection) checkSettled() {
	if c.settled != nil && len(c.open)+c.passing == 0 {
		close(c.settled)
		c.settled = nil
	}
}

func (c *connection) giveUp(m rpc.Message) {
	c.mu.Lock()
	key := rpc.Key(m.ID)
	wasOpen := c.open[key].Method == m.Method && c.settle(m.ID)
	c.mu.Unlock()
	if wasOpen {
		c.deliver(failure(m, errUnanswered))
	}
}

// ask sends a request under an ID of the proxy's own.
func (c *connection) ask(m rpc.Message) <-chan rpc.Message {
	m, answer := m.Set(rpc.OwnID(), "id"), make(chan rpc.Message, 1)
	m.Wanted = nil // the client's own request is over
	c.mu.Lock()
	c.own[rpc.Key(m.ID)] = answer
	c.mu.Unlock()
	c.transport.Send(m)
	return answer
}

func (c *connection) receive(m rpc.Message) {
	c.mu.Lock()
	wanted := c.cause == nil
	switch key := rpc.Key(m.ID); {
	case m.IsRequest():
		c.asked[key] = m.ID
	case m.Method == rpc.Cancelled:
		delete(c.asked, rpc.Key(m.Params.Get("requestId")))
	case !m.IsResponse():
	case c.own[key] != nil:
		c.own[key] <- m
		delete(c.own, key)
		wanted = false
	default:
		c.passing++
		c.settle(m.ID)
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.passing--
			c.checkSettled()
		}()
	}
	c.mu.Unlock()
	if wanted {
		c.deliver(m)
	}
}

func (c *connection) lose(cause error) {
	c.mu.Lock()
	if c.cause != nil {
		c.mu.Unlock()
		return
	}
	open, asked := c.open, c.asked
	c.cause = cause
	c.open = map[string]rpc.Message{}
	c.asked = map[string]rawjson.Value{}
	c.mu.Unlock()
	defer close(c.gone)
	for _, id := range asked {
		c.deliver(rpc.Cancel(id))
	}
	met, _ := errors.AsType[requestError](cause)
	for key, request := range open {
		if met.id != nil && key == rpc.Key(met.id) {
			c.deliver(failure(request, cause))
		} else {
			c.deliver(failure(request, errUnanswered))
		}
	}
}

// A requestError is a loss that one request has met. It says nothing of whether the others have run.
type requestError struct {
	error
	id rawjson.Value
}

func (e requestError) Unwrap() error { return e.error }

// errorFor takes any message that was on its way to the server.
func errorFor(m rpc.Message, cause error) error {
	if !m.IsRequest() {
		return cause
	}
	return requestError{cause, m.ID}
}

var errClosed = errors.New("the proxy is ending the session")

// close gives open requests until ctx ends.
func (c *connection) close(ctx context.Context) {
	if _, isRemote := c.transport.(*remote); isRemote { // a process has that time once its input is closed
		settled := make(chan struct{})
		c.mu.Lock()
		c.settled = settled
		c.checkSettled()
		c.mu.Unlock()
		select {
		case <-settled:
		case <-c.gone:
		case <-ctx.Done():
		}
	}
	c.transport.Close(ctx)
	c.lose(errClosed)
}

var errUnsent = errors.New("the request was not sent")

// Unanswered is the answer to a request that was open when its server ended.
func Unanswered(request rpc.Message) rpc.Message { return failure(request, errUnanswered) }

// failure answers a request that the server has not. It names an address only in the command that signs in.
func failure(request rpc.Message, cause error) rpc.Message {
	code, text := rpc.CodeInternal, "Interlock lost the server before it answered. The request may have run, and was not sent again."
	mayHaveRun := false
	network, isNetwork := errors.AsType[*net.OpError](cause)
	switch refused, isRefused := errors.AsType[*statusError](cause); {
	case neededIn(cause) != nil:
		return standIn(request, neededIn(cause))
	case isOfLogin(cause):
		text = "Interlock could not renew its sign-in to the server, so the request has not run. Try again later."
	case errors.Is(cause, errUnsent) || isNetwork && network.Op == "dial":
		text = "Interlock cannot reach the server, so the request was not sent. Try again later."
	case errors.Is(cause, errForgotten):
		text = "The server has forgotten the session, and Interlock is starting a new one. The request has not run, and was not sent again."
	case isRefused && refused.status >= http.StatusInternalServerError:
		text = "The server failed: " + refused.Error() + ". The request may have run."
		mayHaveRun = true
	case isRefused:
		text = "The server failed: " + refused.Error() + "."
	case request.Method == rpc.Discover: // a legacy server may ignore it, or end
		code, text = rpc.CodeNoMethod, "The server did not answer."
	default:
		mayHaveRun = true
	}
	answer := rpc.Failure(request.ID, code, text)
	answer.MayHaveRun = mayHaveRun
	return answer
}
