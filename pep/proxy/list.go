package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
	"github.com/interlock/interlock/pep/proxy/internal/upstream"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ListTools starts a stdio server of any revision, and returns all pages of its tool
// list as one JSON array. It calls no tool, and ends the server's process tree before
// it returns. Only ctx limits the wait. An error is safe to show on a terminal.
func ListTools(ctx context.Context, command []string) (json.RawMessage, error) {
	s, err := newServer(Server{Command: command})
	if err != nil {
		return nil, err
	}
	var stderr stderrTail
	life, end := context.WithCancelCause(ctx)
	defer end(nil)
	mask := func(log io.Writer) io.WriteCloser { return pep.New(nil, s.secrets).MaskLog(log, "") }
	process, err := upstream.Start(life, s.Server, upstream.Options{Limit: pb.MaxMessageSize, Stderr: &stderr, Mask: mask, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	l := &lister{process: process}
	process.Open(l.receive)
	go func() {
		process.Wait()
		ending, cancel := context.WithTimeout(life, endTime)
		defer cancel()
		process.Close(ending) // which delivers the rest of its output
		end(fmt.Errorf("it has ended, with status %d", process.Status()))
	}()
	defer context.AfterFunc(life, func() { process.Close(life) })() // a server that does not read would hold up Send
	tools, err := l.list(life)
	end(nil)
	process.Close(life)
	if err != nil {
		return nil, fmt.Errorf("cannot list the server's tools: %w%s", err, stderr.String())
	}
	return json.RawMessage(rawjson.Array(tools)), nil
}

// A lister is a client that only lists tools.
type lister struct {
	process   *upstream.Process
	questions rpc.Questions
}

func (l *lister) receive(m rpc.Message) {
	switch {
	case m.IsResponse():
		l.questions.Take(m)
	case m.IsRequest() && m.Method == "ping":
		l.process.Send(rpc.Success(m.ID, rawjson.Value("{}")))
	case m.IsRequest():
		l.process.Send(rpc.Failure(m.ID, rpc.CodeNoMethod, "This client only lists tools."))
	}
}

func (l *lister) ask(ctx context.Context, request rpc.Message) (rpc.Message, error) {
	answer, answered := l.questions.Ask(ctx, request, l.process.Send)
	if !answered {
		return answer, fmt.Errorf("it did not answer %s: %w", request.Method, context.Cause(ctx))
	}
	return answer, nil
}

// list tries the handshake first, since a modern server must answer that, while a
// legacy one may ignore a request that comes before it.
func (l *lister) list(ctx context.Context) (tools []rawjson.Value, err error) {
	const client = `{"name":"interlock","version":"1"}`
	greeting, err := l.ask(ctx, rpc.Newf(`"id":%s,"method":%q,"params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":%s}`, rpc.OwnID(), rpc.Initialize, client))
	if err != nil {
		return nil, err
	}
	first, refusals := rpc.Newf(`"method":%q,"params":{}`, rpc.ListTools), ""
	if greeting.Failed() {
		first = first.Set(fmt.Appendf(nil, `{%q:%q,%q:{},"io.modelcontextprotocol/clientInfo":%s}`, rpc.RevisionKey, rpc.FirstModern, rpc.CapabilitiesKey, client), "params", "_meta")
		refusals = refusal(rpc.Initialize, greeting) + ", and "
	} else {
		l.process.Send(rpc.Newf(`"method":%q`, rpc.Initialized))
	}
	seen, size := map[string]bool{}, 0
	for request := first; ; {
		answer, err := l.ask(ctx, request.Set(rpc.OwnID(), "id"))
		if err != nil {
			return nil, err
		}
		if answer.Failed() {
			return nil, errors.New(refusals + refusal(rpc.ListTools, answer))
		}
		page, err := rawjson.ParseArray(answer.At("result", "tools"))
		cursor := rpc.NextCursor(answer.Inner("result"))
		size += len(answer.Text)
		switch {
		case err != nil:
			return nil, errors.New("its answer holds no list of tools")
		case size > pb.MaxMessageSize:
			return nil, fmt.Errorf("its list is larger than %d MiB", pb.MaxMessageSize>>20)
		case cursor == nil:
			return append(tools, page...), nil
		case seen[string(cursor)]:
			return nil, errors.New("its list never ends: it sent the same cursor twice")
		}
		tools, seen[string(cursor)], request = append(tools, page...), true, first.Set(cursor, "params", "cursor")
	}
}

func refusal(method string, answer rpc.Message) string {
	return fmt.Sprintf("it refused %s with %.200q", method, rpc.String(answer.At("error", "message")))
}

// stderrTail keeps the end of a server's standard error, which may say why it failed.
type stderrTail struct {
	mu   sync.Mutex
	text []byte
}

func (w *stderrTail) Write(text []byte) (int, error) {
	const kept = 2 << 10
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, text...)
	w.text = w.text[max(0, len(w.text)-kept):]
	return len(text), nil
}

func (w *stderrTail) String() (quoted string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for line := range strings.Lines(strings.TrimSpace(string(w.text))) {
		quoted += "\n  server: " + wire.Visible(strings.TrimRight(line, "\r\n"))
	}
	return quoted
}
