package server

import (
	"cmp"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/internal/share"
)

// Limits bounds what the clients of one listener can cost. Callers share Connections and
// Streams, and past its share a caller is refused.
type Limits struct {
	Connections int
	// StreamsEach is for one connection, whose client then waits.
	StreamsEach, Streams int
	// Bytes is for requests that are not done with, and answers that are not yet read.
	// Past it, the connection with the most is closed.
	Bytes int64
	// Decoded is what those requests take beside their bytes, which is much for a Struct.
	// Past it a request waits, and one that alone takes more is refused.
	Decoded int
}

// DefaultLimits lets one client hold as many calls as can wait for approval.
var DefaultLimits = Limits{Connections: 4096, StreamsEach: 8192, Streams: 16384, Bytes: 192 << 20, Decoded: 128 << 20}

// A meter is a listener that knows roughly how many bytes each connection keeps in
// memory. gRPC bounds only one message, and queues an answer for as long as its client likes.
type meter struct {
	net.Listener
	limit int64
	log   *slog.Logger
	total atomic.Int64

	mu    sync.Mutex
	conns map[*meteredConn]bool
}

func newMeter(listener net.Listener, limits Limits, log *slog.Logger) *meter {
	return &meter{Listener: share.Listen(listener, limits.Connections), limit: limits.Bytes, log: log, conns: map[*meteredConn]bool{}}
}

func (l *meter) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &meteredConn{Conn: conn, meter: l}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns[c] = true
	return c, nil
}

// evict closes the connection with the most bytes, if there are still too many.
func (l *meter) evict() {
	var worst *meteredConn
	var most int64
	l.mu.Lock()
	for c := range l.conns {
		if held := c.held(); held > most {
			worst, most = c, held
		}
	}
	over := worst != nil && l.total.Load() > l.limit
	if over {
		worst.release()
	}
	l.mu.Unlock()
	if over {
		l.log.Warn("closed a connection that held too much in unread answers and unfinished requests", "from", worst.RemoteAddr().String(), "bytes", most)
		_ = worst.Close() // it may have ended by itself
	}
}

// A meteredConn is a connection, and its bytes in each direction.
type meteredConn struct {
	net.Conn
	meter *meter

	mu       sync.Mutex
	in, out  int64
	released bool
}

func (c *meteredConn) add(in, out int) {
	c.mu.Lock()
	var change int64
	if !c.released {
		before := c.in + c.out
		c.in, c.out = max(c.in+int64(in), 0), max(c.out+int64(out), 0)
		change = c.in + c.out - before
	}
	over := c.meter.total.Add(change) > c.meter.limit && change > 0
	c.mu.Unlock()
	if over {
		c.meter.evict()
	}
}

func (c *meteredConn) held() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.in + c.out
}

func (c *meteredConn) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meter.total.Add(-c.in - c.out)
	c.in, c.out, c.released = 0, 0, true
}

func (c *meteredConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.add(n, 0)
	return n, err
}

func (c *meteredConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.add(0, -n)
	return n, err
}

func (c *meteredConn) Close() error {
	c.release()
	c.meter.mu.Lock()
	delete(c.meter.conns, c)
	c.meter.mu.Unlock()
	return c.Conn.Close()
}

// LocalAddr is how a call finds its connection.
func (c *meteredConn) LocalAddr() net.Addr { return meteredAddr{c.Conn.LocalAddr(), c} }

type meteredAddr struct {
	net.Addr
	conn *meteredConn
}

// A countedStream keeps a request on its connection until the next, or the end.
type countedStream struct {
	grpc.ServerStream
	conn     *meteredConn
	request  int
	decoded  share.Account
	overhead int
}

// release allows for headers, frames and TLS records.
func (s *countedStream) release() {
	s.conn.add(-(s.request + s.request/64 + 2<<10), 0)
	s.decoded.Give(s.overhead)
	s.request, s.overhead = 0, 0
}

func (s *countedStream) RecvMsg(m any) error {
	if s.request > 0 {
		s.release()
	}
	var refusal error
	err := s.ServerStream.RecvMsg(arrival{m.(proto.Message), func(sent, more int) bool {
		s.request = sent + 1
		if !s.decoded.Await(s.Context(), more) {
			refusal = status.Errorf(codes.ResourceExhausted, "decoded, this request takes %d KiB, and there is no room for that: "+
				"send JSON as text, in args_json or result_json", more>>10)
			return false
		}
		s.overhead = more
		return true
	}})
	return cmp.Or(err, refusal)
}

func (s *countedStream) SendMsg(m any) error {
	s.conn.add(0, proto.Size(m.(proto.Message)))
	return s.ServerStream.SendMsg(m)
}
