package upstream

import (
	"bytes"
	"errors"
	"slices"

	"github.com/interlock/interlock/internal/lines"
	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// A receiver turns what a server sends into messages.
type receiver struct {
	Options
	deliver, reply func(rpc.Message)
}

// take passes on protocol messages, and logs whatever else a server sends.
func (r receiver) take(text []byte) {
	text = r.Login.Hide(text)
	texts := []rawjson.Value{text}
	if rawjson.Value(text).Kind() == '[' {
		texts, _ = rawjson.ParseArray(text) // empty if it only looks like one
	}
	messages := make([]rpc.Message, len(texts))
	for i, text := range texts {
		messages[i], _ = rpc.Parse(text) // empty if it is not an object
	}
	if len(messages) == 0 || slices.ContainsFunc(messages, isNoise) {
		r.Log.Info("the server printed a line that is not a message", "line", r.loggable(text))
		if m := rpc.Outline(text, text); m.IsResponse() || m.Get("jsonrpc") != nil && m.IsRequest() {
			r.failWaiter(m, errUnreadable)
		}
		return
	}
	for _, m := range messages {
		r.deliver(m)
	}
}

// maxLogged is the most bytes of a server's stray line that reach the log.
const maxLogged = 2 << 10

func (r receiver) loggable(line []byte) string {
	var text bytes.Buffer
	secrets := r.Mask(&text)
	_, _ = secrets.Write(line[:min(len(line), 2*maxLogged)]) // a Buffer takes all
	_ = secrets.Close()
	return excerpt(text.Bytes(), maxLogged)
}

// excerpt returns the start of a text with every kind masked, whatever the policy.
func excerpt(text []byte, most int) string {
	// It looks past the cut, so as to know a value that straddles it.
	masked := (&sensitive.Scanner{Mask: sensitive.Kinds()}).Text(string(text[:min(len(text), 2*most)])).Masked
	return masked[:min(len(masked), most)]
}

// isNoise is true of a JSON log line too, and of what a client might read as another
// message than the proxy does.
func isNoise(m rpc.Message) bool {
	return m.Get("jsonrpc") == nil && (m.ID == nil || !m.IsResponse()) || m.Method == "" && !m.IsResponse() || m.Unambiguous("id", "method") != nil
}

var errUnreadable = errors.New("the message is not valid JSON-RPC, or is nested too deeply")

func (r receiver) takeLong(long *lines.TooLongError) {
	r.Log.Warn("dropped a message from the server", "because", long)
	r.failWaiter(rpc.Outline(long.Head, long.Tail), long)
}

// failWaiter gives an error to the side that would wait for a dropped message.
func (r receiver) failWaiter(m rpc.Message, cause error) {
	switch {
	case m.ID == nil:
	case m.Method != "":
		// The server may not read until its own output has been read.
		go r.reply(rpc.Failure(m.ID, rpc.CodeInvalidRequest, "Interlock did not forward this message: "+cause.Error()))
	default:
		r.deliver(rpc.Dropped(m.ID, cause))
	}
}
