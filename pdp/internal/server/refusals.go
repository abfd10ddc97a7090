package server

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/credentials"
)

// refusals logs why clients are turned away, but lets none of them fill the log.
type refusals struct {
	log       *slog.Logger
	sometimes rate.Sometimes
}

func newRefusals(log *slog.Logger) *refusals {
	return &refusals{log, rate.Sometimes{Interval: time.Second}}
}

func (r *refusals) note(what string, from net.Addr, cause error) {
	r.sometimes.Do(func() { r.log.Warn(what, "from", from.String(), "because", fmt.Sprintf("%.300s", cause)) })
}

// handshakes notes those that fail, since a client may see no more than a closed connection.
type handshakes struct {
	credentials.TransportCredentials
	refusals *refusals
}

func (h handshakes) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	conn, info, err := h.TransportCredentials.ServerHandshake(raw)
	if err != nil && !errors.Is(err, io.EOF) { // as from a probe of the port
		h.refusals.note("a TLS handshake failed", raw.RemoteAddr(), err)
	}
	return conn, info, err
}
