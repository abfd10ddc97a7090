// Package server offers the decision API and the admin API over gRPC.
package server

import (
	"context"
	"errors"
	"net"
	"runtime"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/gate"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// drainTime is how long open calls and streams get to finish at a stop.
const drainTime = 2 * time.Second

// Serve answers on a listener until ctx ends, then stops gracefully.
func Serve(ctx context.Context, listener net.Listener, p *gate.Point, tokens admin.Tokens) error {
	s := grpc.NewServer(
		grpc.WaitForHandlers(true), // so that the state outlives them
		grpc.MaxRecvMsgSize(pb.MaxMessageSize),
		grpc.StaticStreamWindowSize(wire.Window),
		grpc.StaticConnWindowSize(wire.Window),
		// A worker keeps its stack, which a new goroutine would grow for each call.
		grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))),
	)
	defer s.Stop() // a listener that fails leaves connections and workers behind
	pb.RegisterDecisionServiceServer(s, Service{Point: p, serving: ctx})
	if p.Shared() != nil {
		pb.RegisterAdminServiceServer(s, p.Admin(tokens.Operator))
	}
	status := health.NewServer()
	status.SetServingStatus(pb.DecisionService_ServiceDesc.ServiceName, grpc_health_v1.HealthCheckResponse_SERVING)
	grpc_health_v1.RegisterHealthServer(s, status)
	reflection.Register(s)

	defer context.AfterFunc(ctx, func() {
		status.Shutdown()
		defer time.AfterFunc(drainTime, s.Stop).Stop()
		s.GracefulStop()
	})()
	if err := s.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}
