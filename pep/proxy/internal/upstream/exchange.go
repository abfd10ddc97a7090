package upstream

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/lines"
	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// An exchange is one request over streamable HTTP, and all that comes back for it.
type exchange struct {
	remote   *remote
	request  rpc.Message
	ctx      context.Context
	cancel   context.CancelFunc
	answered chan struct{}
	over     bool
	streams  bool
}

func (r *remote) begin(m rpc.Message) *exchange {
	x := &exchange{remote: r, request: m, answered: make(chan struct{})}
	x.ctx, x.cancel = context.WithCancel(r.life)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.exchanges[rpc.Key(m.ID)] = x
	return x
}

// cancel closes a request's stream. Only a legacy server needs to be told as well.
func (r *remote) cancel(notice rpc.Message) {
	r.mu.Lock()
	x, legacy := r.exchanges[rpc.Key(notice.Params.Get("requestId"))], r.revision != ""
	r.mu.Unlock()
	if legacy && (x == nil || !x.request.IsModern()) {
		r.notify(notice)
	}
	if x != nil {
		x.cancel()
	}
}

// initialize returns when the session is known, which later messages must name.
func (r *remote) initialize(m rpc.Message) {
	x := r.begin(m)
	response, err := r.post(x.ctx, m)
	if err == nil {
		older := slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, response.StatusCode)
		if older && r.server.Transport == "" {
			switch err := r.openLegacy(); {
			case err == nil:
				response.Body.Close()
				x.forget()
				r.sendLegacy(m)
				return
			case isOfLogin(err):
				response.Body.Close()
				x.finish(nil, err)
				return
			}
		}
		r.mu.Lock()
		r.url = response.Request.URL.String()
		r.session = response.Header.Get(mcp.HeaderSessionID)
		r.mu.Unlock()
	}
	go x.finish(response, err)
	select {
	case <-x.answered:
	case <-x.ctx.Done():
	}
}

func (x *exchange) forget() {
	x.cancel()
	x.remote.mu.Lock()
	defer x.remote.mu.Unlock()
	if key := rpc.Key(x.request.ID); x.remote.exchanges[key] == x {
		delete(x.remote.exchanges, key)
	}
}

func (x *exchange) deliver(m rpc.Message) {
	r, id := x.remote, x.request.ID
	if m.IsResponse() && m.ID == nil {
		m = m.Set(id, "id")
	}
	m.About = id
	m.Streamed = x.streams
	if m.IsResponse() && rpc.RoundedKey(m.ID) == rpc.RoundedKey(id) && !x.over {
		x.over = true
		if x.request.Method == rpc.Initialize {
			r.mu.Lock()
			r.revision = rpc.String(m.At("result", "protocolVersion"))
			r.mu.Unlock()
		}
		close(x.answered)
		time.AfterFunc(time.Second, x.cancel) // a stream that ends in time leaves its connection for the next request
	}
	r.deliver(m)
}

var errUnanswered = errors.New("it ended its reply without an answer")

// finish sees to it that the request gets an answer.
func (x *exchange) finish(response *http.Response, err error) {
	defer x.forget()
	if err == nil {
		err = x.read(response)
		response.Body.Close()
	}
	if err == nil || x.over || x.ctx.Err() != nil {
		return
	}
	refused, isRefused := errors.AsType[*statusError](err)
	switch long, isLong := errors.AsType[*lines.TooLongError](err); {
	case isLong:
		x.deliver(rpc.Dropped(x.request.ID, long))
	case isRefused && refused.isOfRequest():
		x.deliver(refused.answer(x.request.ID))
	case errors.Is(err, errForgotten) || x.request.Method == rpc.Initialize:
		x.remote.lost(errorFor(x.request, err))
	default:
		x.remote.Log.Warn("a request to the server failed", "because", err)
		x.deliver(failure(x.request, err))
	}
}

// isOfRequest is false if the server would refuse any request just now.
func (e *statusError) isOfRequest() bool {
	return e.status/100 == 4 && !slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}, e.status)
}

func (e *statusError) answer(id rawjson.Value) rpc.Message {
	if m, _ := rpc.Parse(e.body); m.Get("jsonrpc") != nil && m.IsResponse() && m.Code() != 0 {
		return m.Set(id, "id")
	}
	text := "The server refused the request: " + e.Error() + "."
	if e.status != http.StatusNotFound { // whose page repeats the URL, which may hold a key
		text += " " + excerpt(e.body, 300)
	}
	return rpc.Failure(id, rpc.CodeInvalidRequest, text)
}

func (x *exchange) read(response *http.Response) error {
	r := x.remote.receiver
	r.deliver = x.deliver
	if err := r.refusal(response); err != nil || response.StatusCode == http.StatusAccepted {
		return err // after 202 the answer comes on the server's own stream
	}
	if x.streams = isStream(response); x.streams {
		var at cursor
		r.events(x.remote.pace(x.ctx, response), &at, nil)
		return x.resume(r, &at)
	}
	paced := x.remote.pace(x.ctx, response)
	defer paced.passed()
	body, err := io.ReadAll(io.LimitReader(paced, int64(r.Limit)+1))
	switch {
	case err != nil:
		return err
	case len(body) > r.Limit:
		return &lines.TooLongError{Limit: r.Limit}
	}
	r.take(body)
	return errUnanswered
}

// resume reads the rest of a legacy stream that has ended early.
func (x *exchange) resume(r receiver, at *cursor) error {
	const attempts = 5
	for failed, delay := 0, longer(0); !x.over && at.lastID != "" && !x.request.IsModern() && failed < attempts; failed++ {
		if !sleep(x.ctx, max(delay, at.retry)) {
			break
		}
		switch response, err := x.remote.stream(x.ctx, at.lastID); {
		case errors.Is(err, errForgotten):
			return errUnanswered // the request was taken, so it may have run
		case err != nil:
			delay = longer(delay)
		default:
			r.events(x.remote.pace(x.ctx, response), at, nil)
			response.Body.Close()
			failed = -1
			delay = longer(0)
		}
	}
	return errUnanswered
}
