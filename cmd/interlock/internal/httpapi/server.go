package httpapi

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/interlock/interlock/internal/certs"
	"github.com/interlock/interlock/internal/identity"
)

// A Server says who may call over TCP, and whether with TLS.
type Server struct {
	identity.Options
	// Certificate and Key are files. Without them there is no TLS.
	Certificate, Key string
	// Listening, if set, is told the server's URL.
	Listening func(url string)
}

// Serve offers handler at HOST:PORT to the callers that the options admit, until ctx
// ends. The requests' contexts end with it, and they then get two seconds.
func (s *Server) Serve(ctx context.Context, address string, handler http.Handler) error {
	auth, err := identity.New(s.Options)
	if err != nil {
		return err
	}
	at, err := auth.Resolve(address)
	if err != nil {
		return err
	}
	listener, err := s.listen(at)
	if err != nil {
		return err
	}
	server := &http.Server{ // with no limit on writing, since a stream of events has no end
		Handler: auth.Wrap(handler), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // Close ends what is left
		return nil
	}
}

func (s *Server) listen(at *net.TCPAddr) (net.Listener, error) {
	source, err := certs.Open(certs.Files{Certificate: s.Certificate, Key: s.Key}, slog.Default())
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	listener, err := net.Listen("tcp", at.String())
	if err != nil {
		return nil, err
	}
	scheme, listener := "http", identity.Limit(listener)
	if s.Key != "" {
		scheme = "https"
		listener = tls.NewListener(listener, source.Server("h2", "http/1.1"))
	} else if !at.IP.IsLoopback() {
		slog.Warn("tokens cross the network in the clear, unless a reverse proxy adds TLS: see --tls-cert")
	}
	url := scheme + "://" + listener.Addr().String()
	slog.Info("listening", "url", url)
	if s.Listening != nil {
		s.Listening(url)
	}
	return listener, nil
}
