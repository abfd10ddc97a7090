package upstream

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/interlock/interlock/internal/login"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// openLegacy opens the one stream of HTTP+SSE, whose first event says where to post.
func (r *remote) openLegacy() error {
	ctx, cancel := context.WithCancel(r.life)
	deadline := time.AfterFunc(noticeTime, cancel)
	response, err := r.stream(ctx, "") //nolint:bodyclose // the goroutine does
	if err != nil {
		cancel()
		return err
	}
	opened := make(chan bool, 1)
	go func() {
		defer response.Body.Close()
		defer close(opened)
		named := false
		r.events(r.pace(ctx, response), new(cursor), func(name, data string) {
			// A post elsewhere would take the credentials along.
			if u, err := response.Request.URL.Parse(data); name == "endpoint" && !named && err == nil && login.SameOrigin(u, response.Request.URL) {
				named = true
				r.endpoint.Store(new(u.String()))
				opened <- true
			}
		})
		cancel()
		if named {
			r.lost(errors.New("its stream has ended"))
		}
	}()
	if !<-opened {
		return errors.New("its stream names no endpoint at its own origin")
	}
	deadline.Stop()
	return nil
}

// sendLegacy keeps notifications in order. A request goes by itself, since some
// servers accept it only when they have answered it.
func (r *remote) sendLegacy(m rpc.Message) {
	if r.endpoint.Load() == nil {
		if err := r.openLegacy(); err != nil {
			r.lost(errorFor(m, err))
			return
		}
	}
	if m.IsWithdrawn() { // while the stream opened
		return
	}
	posted := make(chan struct{})
	go func() {
		defer close(posted)
		ctx, abort := context.WithCancel(r.life)
		defer abort()
		response, err := r.do(untilWritten(ctx, m, abort), http.MethodPost, *r.endpoint.Load(), nil, m)
		if err == nil {
			defer response.Body.Close()
			err = r.refusal(response)
		}
		if refused, ok := errors.AsType[*statusError](err); ok && refused.isOfRequest() && refused.status != http.StatusNotFound {
			if m.IsRequest() {
				r.deliver(refused.answer(m.ID))
			}
		} else if isOfLogin(err) && m.IsRequest() && m.Method != rpc.Initialize {
			r.Log.Warn("a request to the server failed", "because", err)
			r.deliver(failure(m, err))
		} else if err != nil && !errors.Is(err, errUnsent) && (ctx.Err() == nil || !m.IsWithdrawn()) {
			r.lost(errorFor(m, err))
		}
	}()
	if m.ID == nil || m.Method == rpc.Initialize {
		select {
		case <-posted:
		case <-time.After(noticeTime):
		}
	}
}
