package pep

import (
	"github.com/interlock/interlock/internal/dial"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A DialOption says how a client and a decision point know each other. Files are
// in PEM, and are read again for each new connection.
type DialOption func(*dial.Options)

// WithCA names the authorities that the decision point's certificate must come
// from. The default is the system's.
func WithCA(file string) DialOption { return func(o *dial.Options) { o.TLS.CA = file } }

// WithCertificate names the client's own certificate chain and key, for mutual TLS.
func WithCertificate(certificateFile, keyFile string) DialOption {
	return func(o *dial.Options) { o.TLS.Certificate, o.TLS.Key = certificateFile, keyFile }
}

// WithToken sends a bearer token with each call.
func WithToken(token string) DialOption { return func(o *dial.Options) { o.Token = token } }

// Dial returns a client of the decision point at an address: unix:///run/interlock.sock,
// or HOST:PORT. TCP has TLS, unless the host is a loopback one and no option names a file.
//
// Addresses with commas between them, or a name with several in DNS, are replicas, which
// must share one state. Calls are spread over them. One whose replica is lost goes to
// another, and counts once toward a rate limit.
//
// The decision point need not be up yet: calls fail while it is down, and work again
// as soon as it is back.
func Dial(address string, options ...DialOption) (*Client, error) {
	var o dial.Options
	for _, option := range options {
		option(&o)
	}
	conn, err := dial.Open(address, o, pb.MaxMessageSize)
	if err != nil {
		return nil, err
	}
	client := &Client{conn: conn, service: pb.NewDecisionServiceClient(conn)}
	if !conn.Retries && o.Token == "" { // a stream would stay with one replica, and show its token only once
		client.streams = &streams{service: client.service}
	}
	return client, nil
}
