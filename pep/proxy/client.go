package proxy

import (
	"context"
	"errors"

	"github.com/interlock/interlock/internal/lines"
	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
)

const (
	methodCall = "tools/call"
	methodList = "tools/list"
)

// fromClient forwards nothing that it has not understood.
func (s *session) fromClient(line []byte) {
	if line[0] != '[' {
		s.take(line, nil)
		return
	}
	// Most servers take no batches, so each member goes by itself.
	switch members, err := rawjson.ParseArray(line); {
	case err != nil:
		s.client.send(s.reject(nil, codeParse, err))
	case len(members) == 0 || len(members) > maxBatch:
		s.client.send(s.reject(nil, codeInvalidRequest, errBatchSize))
	default:
		b := &batch{out: s.client, open: 1}
		for _, member := range members {
			s.take(member, b)
		}
		b.settle(nil)
	}
}

// take handles one message, which is part of b unless that is nil.
func (s *session) take(text []byte, b *batch) {
	m, err := parse(text)
	code := codeInvalidRequest
	switch {
	case errors.Is(err, rawjson.ErrKind):
		err = errors.New("a message must be a JSON object")
	case err != nil:
		code = codeParse
	default:
		err = m.check()
	}
	switch {
	case err != nil && b != nil:
		b.expect()
		b.settle(s.reject(m.id, code, err))
	case err != nil:
		s.client.send(s.reject(m.id, code, err))
	case m.isResponse():
		if own := s.roots.answered(m) || s.holds.answered(m); !own {
			s.server.send(m.text)
		}
	default:
		if b != nil && m.id != nil {
			s.batches.expect(m.id, b)
		}
		s.request(m)
	}
}

func (s *session) request(m message) {
	switch m.method {
	case methodCall:
		s.call(m)
		return
	case "ping": // it must not wait behind a slow decision
		s.server.send(m.text)
		return
	case methodList:
		s.tools.expect(m)
	case "subscriptions/listen":
		s.tools.subscribe(m)
	case "initialize":
		capabilities := m.Inner("params").Inner("capabilities")
		s.roots.initialize(capabilities.Get("roots").Kind() == '{')
		s.holds.initialize(capabilities)
	case "notifications/roots/list_changed":
		s.roots.changed()
	case "notifications/cancelled":
		id := m.Inner("params").Get("requestId")
		if cancel, ok := s.undecided.Load(key(id)); ok {
			(*cancel.(*context.CancelFunc))()
		}
		s.batches.settle(id, nil)
		s.tools.unsubscribe(id)
		// An answer that comes all the same is checked under the general settings.
		defer s.queue.then(func() { s.ended(s.requests.take(id), pep.OutcomeCancelled) })
	}
	s.requests.add(m.id, s.originOf(m, m.Inner("params")))
	s.queue.then(func() { s.server.send(m.text) })
}

func (s *session) reject(id rawjson.Value, code int, cause error) rawjson.Value {
	s.log.Warn("refused a message from the client", "because", cause)
	return failure(id, code, "Interlock did not forward this message: "+cause.Error())
}

func (s *session) longFromClient(long *lines.TooLongError) {
	if m := outline(long); m.method == "" && m.id != nil {
		s.server.send(s.reject(m.id, codeInternal, long)) // the server is waiting for it
	} else {
		s.client.send(s.reject(m.id, codeInvalidRequest, long))
	}
}
