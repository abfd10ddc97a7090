package proxy

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"time"

	"github.com/interlock/interlock/internal/lines"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
	"github.com/interlock/interlock/pep/proxy/internal/upstream"
)

// endTime is how long servers get to finish once the client has gone.
const endTime = 2500 * time.Millisecond

var errServerEnded = errors.New("the server has ended")

// Stdio serves one client until it goes away or ctx ends, and then ends the servers'
// process trees. A read of in may outlast it.
//
// If the one server is a command, the proxy ends with it too, after an error for each open
// request. The status is then the server's, or 0 if it had to be ended.
func (p *Proxy) Stdio(ctx context.Context, in io.Reader, out io.Writer) (status int, err error) {
	over, endFor := context.WithCancelCause(ctx)
	end := func() { endFor(nil) }
	defer end()
	c := client{principal: p.guard.Principal(ctx), session: cmp.Or(p.options.Session, wire.NewID(time.Now()))}
	open := p.opener(ctx, c)
	var process *upstream.Process
	if only := p.servers[0]; !p.merges && only.URL == "" {
		if process, err = upstream.Start(ctx, only.Server, p.upstreamOptions(only)); err != nil {
			return 0, err
		}
		c.died = func() bool { return errors.Is(context.Cause(over), errServerEnded) }
		open = p.guarded(ctx, c, only, process.Open)
		go func() {
			defer endFor(errServerEnded)
			process.Wait()
		}()
	}

	s := &stdio{Proxy: p, output: newOutput(rpc.NewWriter(out), end), batches: batches{waiting: map[string][]*batch{}}}
	s.conn = open(s.deliver)
	go func() {
		defer end()
		lines.NewReader(in, p.options.MaxMessageSize).Each(s.take, s.takeLong)
	}()
	<-over.Done()
	ending, cancel := context.WithTimeout(ctx, endTime)
	defer cancel()
	s.conn.Close(ending)
	select {
	case <-s.flushed():
	case <-ctx.Done():
	}
	if process != nil {
		status = process.Status()
	}
	return status, nil
}

// stdio is the side of a client that sends one message a line.
type stdio struct {
	*Proxy
	*output
	conn    rpc.Conn
	batches batches
}

func (s *stdio) take(line []byte) {
	s.handling.Store(true)
	in := rpc.Take(line, s.options.Logger)
	if in.IsBatch {
		s.write(s.batches.expect(in))
	} else if in.Refusals != nil {
		s.write(in.Refusals[0].Text)
	}
	for _, m := range in.Messages {
		s.conn.Send(m)
		if m.Method == rpc.Cancelled {
			s.write(s.batches.settle(m.Params.Get("requestId"), nil))
		}
	}
	s.handling.Store(false)
	// The next read blocks this thread, and the message would wait for another to wake.
	runtime.Gosched()
}

func (s *stdio) takeLong(long *lines.TooLongError) {
	s.handling.Store(true)
	defer s.handling.Store(false)
	if m := rpc.Outline(long.Head, long.Tail); m.Method == "" && m.ID != nil {
		s.conn.Send(rpc.Refuse(s.options.Logger, m.ID, rpc.CodeInternal, long)) // the server is waiting for it
	} else {
		s.write(rpc.Refuse(s.options.Logger, m.ID, rpc.CodeInvalidRequest, long).Text)
	}
}

func (s *stdio) deliver(m rpc.Message) {
	if m.IsResponse() {
		s.write(s.batches.settle(m.ID, m.Text))
	} else {
		s.write(m.Text)
	}
}
