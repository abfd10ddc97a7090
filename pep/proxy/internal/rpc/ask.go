package rpc

import (
	"context"
	"sync"
)

// Questions holds the proxy's own open requests to one peer. The zero value has none.
type Questions struct {
	mu   sync.Mutex
	open map[string]chan Message
}

// Ask sends a request with an [OwnID], and waits for the answer. If ctx ends first,
// it cancels the request.
func (q *Questions) Ask(ctx context.Context, request Message, send func(Message)) (answer Message, answered bool) {
	answers := make(chan Message, 1)
	q.mu.Lock()
	if q.open == nil {
		q.open = map[string]chan Message{}
	}
	q.open[Key(request.ID)] = answers
	q.mu.Unlock()
	send(request)
	select {
	case answer = <-answers:
		return answer, true
	case <-ctx.Done():
		q.mu.Lock()
		q.open[Key(request.ID)] = nil // a late answer is still not for the other peer
		q.mu.Unlock()
		notice := Cancel(request.ID)
		notice.About = request.About
		send(notice)
		return answer, false
	}
}

// Take reports whether a response is to one of the requests, and passes it to the asker.
func (q *Questions) Take(response Message) bool {
	if response.ID.Kind() != '"' {
		return false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	answers, own := q.open[Key(response.ID)]
	delete(q.open, Key(response.ID))
	if answers != nil {
		answers <- response
	}
	return own
}
