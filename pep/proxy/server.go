package proxy

import (
	"slices"

	"github.com/interlock/interlock/internal/lines"
	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pep"
)

// fromServer passes on protocol messages, and logs whatever else a server prints.
func (s *session) fromServer(line []byte) {
	texts := []rawjson.Value{line}
	if line[0] == '[' {
		texts, _ = rawjson.ParseArray(line) // empty if it only looks like one
	}
	messages := make([]message, len(texts))
	for i, text := range texts {
		messages[i], _ = parse(text) // empty if it is not an object
	}
	if len(messages) == 0 || slices.ContainsFunc(messages, isNoise) {
		s.log.Info("the server printed a line that is not a message", "line", loggable(line))
		return
	}
	for _, m := range messages {
		if m.isResponse() {
			s.respond(m)
			continue
		}
		if m.method == "roots/list" {
			s.roots.askedByServer(m.id)
		}
		s.notify(m)
	}
}

// maxLogged is the most bytes of a server's stray line that reach the log.
const maxLogged = 2 << 10

// loggable masks every kind, whatever the policy, which is not asked about logs.
func loggable(line []byte) string {
	// It looks past the cut, so as to know a value that straddles it.
	masked := (&sensitive.Scanner{Mask: sensitive.Kinds()}).Text(string(line[:min(len(line), 2*maxLogged)])).Masked
	return masked[:min(len(masked), maxLogged)]
}

// isNoise is true of a JSON log line too.
func isNoise(m message) bool { return m.Get("jsonrpc") == nil && (m.id == nil || !m.isResponse()) }

func (s *session) longFromServer(long *lines.TooLongError) {
	s.log.Warn("dropped a message from the server", "because", long)
	switch m := outline(long); {
	case m.id == nil:
	case m.method != "":
		// The server may not read until its own output has been read.
		go s.server.send(failure(m.id, codeInvalidRequest, "Interlock did not forward this message: "+long.Error()))
	default:
		defer s.ended(s.requests.take(m.id), pep.OutcomeError)
		s.answer(m.id, failure(m.id, codeInternal, "The server answered, but Interlock did not forward it: "+long.Error()))
	}
}
