// Package server offers the decision API and the admin API over gRPC.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/interlock/interlock/internal/certs"
	"github.com/interlock/interlock/internal/share"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/point"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Options configures a server.
type Options struct {
	TLS certs.Files
	// TokenHolder, if set, admits the calls of the decision API, and names their callers.
	TokenHolder func(ctx context.Context, token string) (string, error)
	// Operator admits and names those of the admin API.
	Operator func(context.Context) (admin.Operator, error)
	// Admin is that API. It is nil if the state is in memory.
	Admin pb.AdminServiceServer
	// Ready ends when clients should go elsewhere.
	Ready  context.Context
	Limits Limits
	Log    *slog.Logger
}

// drainTime is how long open calls and streams get to finish at a stop.
const drainTime = 2 * time.Second

// Serve answers on a listener until ctx ends, then stops gracefully.
func Serve(ctx context.Context, listener net.Listener, p *point.Point, o Options) error {
	transport, err := o.transport(listener.Addr())
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	s := grpc.NewServer(append(transport,
		grpc.WaitForHandlers(true), // so that the state outlives them
		grpc.ForceServerCodecV2(codec{encoding.GetCodecV2(proto.Name)}),
		grpc.MaxRecvMsgSize(pb.MaxMessageSize),
		grpc.MaxHeaderListSize(32<<10),
		grpc.MaxConcurrentStreams(uint32(o.Limits.StreamsEach)),
		grpc.ConnectionTimeout(10*time.Second),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.StaticStreamWindowSize(wire.Window),
		grpc.StaticConnWindowSize(wire.Window),
		// A worker keeps its stack, which a new goroutine would grow for each call.
		grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))),
	)...)
	defer s.Stop() // a listener that fails leaves connections and workers behind
	services := &admitter{Server: s, Options: o, streams: share.New(o.Limits.Streams), decoded: share.New(o.Limits.Decoded), refusals: newRefusals(o.Log)}
	pb.RegisterDecisionServiceServer(services, Service{Point: p, serving: ctx})
	if o.Admin != nil {
		pb.RegisterAdminServiceServer(services, o.Admin)
	}
	status := health.NewServer()
	status.SetServingStatus(pb.DecisionService_ServiceDesc.ServiceName, grpc_health_v1.HealthCheckResponse_SERVING)
	grpc_health_v1.RegisterHealthServer(services, status)
	reflection.Register(services)

	defer context.AfterFunc(o.Ready, status.Shutdown)()
	defer context.AfterFunc(ctx, func() {
		status.Shutdown()
		defer time.AfterFunc(drainTime, s.Stop).Stop()
		s.GracefulStop()
	})()
	if err := s.Serve(newMeter(listener, o.Limits, o.Log)); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// transport refuses to be open to other machines.
func (o *Options) transport(address net.Addr) (options []grpc.ServerOption, err error) {
	at, isTCP := address.(*net.TCPAddr)
	switch secured := o.TLS.Certificate != ""; {
	case o.TLS.CA != "" && !secured:
		return nil, errors.New("clients' certificates can be checked only if the server has one too")
	case isTCP && !at.IP.IsLoopback() && (!secured || o.TLS.CA == "" && o.TokenHolder == nil):
		return nil, fmt.Errorf("%s can be reached from other machines, so gRPC needs TLS, and tokens or clients' certificates", at)
	}
	if isTCP {
		// A new connection has its certificates checked again, and makes its client look for new replicas.
		options = append(options, grpc.KeepaliveParams(keepalive.ServerParameters{
			Time: 30 * time.Second, Timeout: 10 * time.Second, MaxConnectionAge: 5 * time.Minute, MaxConnectionAgeGrace: time.Hour,
		}))
	}
	if o.TLS == (certs.Files{}) {
		return options, nil
	}
	source, err := certs.Open(o.TLS, o.Log)
	if err != nil {
		return nil, err
	}
	return append(options, grpc.Creds(handshakes{credentials.NewTLS(source.Server("h2")), newRefusals(o.Log)})), nil
}
