// Package dial connects the clients of both gRPC APIs to a decision point or its replicas.
package dial

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/health" // the balancer's checks
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"

	"github.com/interlock/interlock/internal/bearer"
	"github.com/interlock/interlock/internal/certs"
	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Options says how the two sides know each other.
type Options struct {
	TLS   certs.Files
	Token string
}

// A Conn is a channel to all the replicas at an address.
type Conn struct {
	*grpc.ClientConn
	// Retries says that a call of the decision API may be sent more than once.
	Retries bool
}

// replicated spreads calls over the healthy replicas. The admin API is not retried,
// since its calls have no ID.
const replicated = `{
	"loadBalancingConfig": [{"round_robin": {}}],
	"healthCheckConfig": {"serviceName": "interlock.v1.DecisionService"},
	"methodConfig": [{
		"name": [{"service": "interlock.v1.DecisionService"}],
		"retryPolicy": {"maxAttempts": 5, "initialBackoff": "0.01s", "maxBackoff": "0.25s", "backoffMultiplier": 3, "retryableStatusCodes": ["UNAVAILABLE"]}
	}]
}`

// Open connects on first use. It takes messages of up to maxMessage bytes.
func Open(address string, o Options, maxMessage int) (*Conn, error) {
	network, places, err := wire.ParseReplicas(address)
	if err != nil {
		return nil, err
	}
	transport, err := secure(network, places, o.TLS)
	if err != nil {
		return nil, err
	}
	target, options := locate(network, places)
	options = append(options,
		grpc.WithContextDialer(dialer(network, transport.Info().SecurityProtocol != "tls")),
		grpc.WithTransportCredentials(transport),
		grpc.WithStaticStreamWindowSize(wire.Window),
		grpc.WithStaticConnWindowSize(wire.Window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage), grpc.MaxRetryRPCBufferSize(2*pb.MaxMessageSize)),
	)
	if o.Token != "" {
		if !bearer.FitsHeader(o.Token) {
			return nil, errors.New("the token must be one word of ASCII characters")
		}
		options = append(options, grpc.WithPerRPCCredentials(tokenCredentials{"authorization": "Bearer " + o.Token}))
	}
	retries := network == "tcp" || len(places) > 1 // one TCP address may be a load balancer's
	if retries {
		options = append(options,
			grpc.WithDisableServiceConfig(), // none is taken from DNS
			grpc.WithDefaultServiceConfig(replicated),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 2 * time.Second},
				MinConnectTimeout: 5 * time.Second,
			}),
		)
	}
	conn, err := grpc.NewClient(target, options...)
	if err != nil {
		return nil, err
	}
	return &Conn{conn, retries}, nil
}

// locate makes a replica of each address of one name, or of each entry in a list.
func locate(network string, places []string) (target string, options []grpc.DialOption) {
	if network == "tcp" && len(places) == 1 {
		return "dns:///" + places[0], nil
	}
	var state resolver.State
	for _, place := range places { // as part of a target, a path with % or ? would be read as a URL
		address := resolver.Address{Addr: place}
		if network == "tcp" {
			address.ServerName = place
		}
		state.Endpoints = append(state.Endpoints, resolver.Endpoint{Addresses: []resolver.Address{address}})
	}
	list := manual.NewBuilderWithScheme("replicas")
	list.InitialState(state)
	return "replicas:///localhost", []grpc.DialOption{grpc.WithResolvers(list)}
}

// dialer keeps what is not encrypted on this machine, whatever localhost resolves to.
func dialer(network string, plain bool) func(context.Context, string) (net.Conn, error) {
	return func(ctx context.Context, place string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, place)
		if err != nil {
			return nil, err
		}
		if at, ok := conn.RemoteAddr().(*net.TCPAddr); ok && plain && !at.IP.IsLoopback() {
			return nil, errors.Join(fmt.Errorf("%s is not a loopback address, so it needs TLS", at), conn.Close())
		}
		return conn, nil
	}
}

func isRemote(place string) bool {
	host, _, _ := net.SplitHostPort(place)
	return host != "" && host != "localhost" && !net.ParseIP(host).IsLoopback()
}

func secure(network string, places []string, files certs.Files) (credentials.TransportCredentials, error) {
	switch given := files != (certs.Files{}); {
	case network == "unix" && given:
		return nil, errors.New("a Unix socket takes no certificate or CA")
	case network == "unix" || !given && !slices.ContainsFunc(places, isRemote):
		return insecure.NewCredentials(), nil
	}
	source, err := certs.Open(files, slog.Default())
	return reloading{credentials.NewTLS(nil), source}, err
}

// reloading gives each connection the files as they are then.
type reloading struct {
	credentials.TransportCredentials
	source *certs.Source
}

func (r reloading) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return credentials.NewTLS(r.source.Client()).ClientHandshake(ctx, authority, conn)
}

func (r reloading) Clone() credentials.TransportCredentials { return r }

type tokenCredentials map[string]string

func (b tokenCredentials) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return b, nil
}

// RequireTransportSecurity leaves that to secure and dialer.
func (tokenCredentials) RequireTransportSecurity() bool { return false }
