// Package certs makes TLS configurations from PEM files, and follows changes to them.
package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
)

// Files names one side's PEM files. Any may be empty.
type Files struct {
	// Certificate and Key are this side's own.
	Certificate, Key string
	// CA holds the authorities that the other side's certificate must come from.
	CA string
}

// A Source is the last good content of some Files. It is safe for concurrent use.
type Source struct {
	files Files
	log   *slog.Logger

	mu      sync.Mutex
	texts   [3][]byte // that the rest was made from
	own     []tls.Certificate
	trusted *x509.CertPool
	failure string // the last that was logged
}

// Open reads the files, which must be good now.
func Open(files Files, log *slog.Logger) (*Source, error) {
	if (files.Certificate == "") != (files.Key == "") {
		return nil, errors.New("a certificate and its key go together")
	}
	s := &Source{files: files, log: log}
	_, err := s.read()
	return s, err
}

// read compares contents, since a file that is replaced can keep its size and time.
func (s *Source) read() (changed bool, err error) {
	var texts [3][]byte
	for i, file := range [...]string{s.files.Certificate, s.files.Key, s.files.CA} {
		if file == "" {
			continue
		}
		if texts[i], err = os.ReadFile(file); err != nil {
			return false, err
		}
		if len(texts[i]) == 0 {
			return false, fmt.Errorf("%s is empty", file)
		}
	}
	if slices.EqualFunc(texts[:], s.texts[:], bytes.Equal) {
		return false, nil
	}
	var own []tls.Certificate
	if s.files.Key != "" {
		pair, err := tls.X509KeyPair(texts[0], texts[1])
		if err != nil {
			return false, fmt.Errorf("%s and %s: %w", s.files.Certificate, s.files.Key, err)
		}
		own = append(own, pair)
	}
	var trusted *x509.CertPool
	if s.files.CA != "" {
		if trusted = x509.NewCertPool(); !trusted.AppendCertsFromPEM(texts[2]) {
			return false, fmt.Errorf("%s holds no PEM certificate", s.files.CA)
		}
	}
	s.texts, s.own, s.trusted = texts, own, trusted
	return true, nil
}

// current reads the files again, which costs far less than the handshake that it is for.
func (s *Source) current() ([]tls.Certificate, *x509.CertPool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch changed, err := s.read(); {
	case err == nil:
		s.failure = ""
		if changed {
			s.log.Info("reloaded the TLS files", "certificate", s.files.Certificate, "ca", s.files.CA)
		}
	case err.Error() != s.failure:
		s.failure = err.Error()
		s.log.Error("the TLS files cannot be reloaded, so the last good ones stay in use", "cause", err)
	}
	return s.own, s.trusted
}

// Client returns the configuration for one connection. Without a CA it trusts the system's.
func (s *Source) Client() *tls.Config {
	own, trusted := s.current()
	return &tls.Config{Certificates: own, RootCAs: trusted}
}

// Server returns a configuration for all connections. With a CA, each client needs a certificate.
func (s *Source) Server(protocols ...string) *tls.Config {
	return &tls.Config{NextProtos: protocols, GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		own, trusted := s.current()
		config := &tls.Config{Certificates: own, NextProtos: protocols}
		if trusted != nil { // and no ticket outlasts its authority
			config.ClientCAs, config.ClientAuth, config.SessionTicketsDisabled = trusted, tls.RequireAndVerifyClientCert, true
		}
		return config, nil
	}}
}
