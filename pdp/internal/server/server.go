// Package server offers decisions over gRPC.
package server

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/gate"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// drainTime is how long open calls and streams get to finish at a stop.
const drainTime = 2 * time.Second

// Serve answers on a listener until ctx ends, then stops gracefully.
func Serve(ctx context.Context, listener net.Listener, g *gate.Gate) error {
	s := grpc.NewServer(
		grpc.MaxRecvMsgSize(pb.MaxMessageSize),
		grpc.StaticStreamWindowSize(wire.Window),
		grpc.StaticConnWindowSize(wire.Window),
		// A worker keeps its stack, which a new goroutine would grow for each call.
		grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))),
	)
	defer s.Stop() // a listener that fails leaves connections and workers behind
	pb.RegisterDecisionServiceServer(s, service{gate: g})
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

type service struct {
	pb.UnimplementedDecisionServiceServer
	gate *gate.Gate
}

func (s service) Decide(ctx context.Context, request *pb.DecideRequest) (*pb.DecideResponse, error) {
	return s.gate.Decide(ctx, request), nil
}

func (s service) DecideStream(stream grpc.BidiStreamingServer[pb.DecideRequest, pb.DecideResponse]) error {
	for {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := stream.Send(s.gate.Decide(stream.Context(), request)); err != nil {
			return err
		}
	}
}

func (s service) FilterTools(_ context.Context, request *pb.FilterToolsRequest) (*pb.FilterToolsResponse, error) {
	return s.gate.FilterTools(request), nil
}
