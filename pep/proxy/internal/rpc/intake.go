package rpc

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/interlock/interlock/internal/rawjson"
)

const maxBatch = 1000

// Intake is what a client has sent at once.
type Intake struct {
	// Messages go on one by one, since most servers take no batches.
	Messages []Message
	// Refusals answers those that were not understood.
	Refusals []Message
	IsBatch  bool
}

// Take reads a client's message or batch.
func Take(text []byte, log *slog.Logger) (in Intake) {
	members := []rawjson.Value{text}
	if rawjson.Value(text).Kind() == '[' {
		var err error
		switch members, err = rawjson.ParseArray(text); {
		case err != nil:
			return Intake{Refusals: []Message{Refuse(log, nil, CodeParse, err)}}
		case len(members) == 0 || len(members) > maxBatch:
			return Intake{Refusals: []Message{Refuse(log, nil, CodeInvalidRequest, fmt.Errorf("a batch must hold from 1 to %d messages", maxBatch))}}
		}
		in.IsBatch = true
	}
	for _, member := range members {
		m, err := Parse(member)
		code := CodeInvalidRequest
		switch {
		case errors.Is(err, rawjson.ErrKind):
			err = errors.New("a message must be a JSON object")
		case err != nil:
			m = Outline(member, member)
			code = CodeParse
			if m.IsResponse() && m.ID != nil {
				in.Messages = append(in.Messages, Refuse(log, m.ID, CodeInternal, err)) // the server is waiting for it
				continue
			}
		default:
			err = m.check()
		}
		if err != nil {
			in.Refusals = append(in.Refusals, Refuse(log, m.ID, code, err))
		} else {
			in.Messages = append(in.Messages, m)
		}
	}
	return in
}

// Refuse logs why a client's message goes no further, and returns the answer to it.
func Refuse(log *slog.Logger, id rawjson.Value, code int, cause error) Message {
	log.Warn("refused a message from the client", "because", cause)
	return Failure(id, code, "Interlock did not forward this message: "+cause.Error())
}

// guarded holds the methods that are decided, filtered or bound to a caller.
var guarded = []string{CallTool, ListTools, Read, GetPrompt, Listen, "tasks/get", "tasks/result", "tasks/update", "tasks/cancel", "tasks/list"}

// check refuses a message that a server could read as something else than the
// proxy does.
func (m Message) check() error {
	switch err := m.Unambiguous("jsonrpc", "id", "method", "params"); {
	case err != nil || m.IsResponse():
		return err
	case m.Method == "":
		return errors.New("the method is missing or not a string")
	case slices.Contains(guarded, m.Method):
		if m.ID == nil && m.Get("id") != nil {
			return errors.New("the id must be a string or a number")
		}
		return m.Params.Unambiguous("name", "arguments", "uri", "taskId", "notifications", "requestState", "inputResponses")
	}
	for _, method := range guarded {
		if rawjson.Loose(m.Method) == rawjson.Loose(method) {
			return fmt.Errorf("the method %.40q must be spelled %q", m.Method, method)
		}
	}
	return nil
}

// IsGuarded reports whether a message must not pass unless it can be answered.
func (m Message) IsGuarded() bool { return slices.Contains(guarded, m.Method) }
