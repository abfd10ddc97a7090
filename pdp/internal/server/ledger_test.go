package server

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/pdp/internal/gate"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// limited starts a server, and returns what makes a new connection to it.
func limited(t *testing.T, limits Limits) (connect func() *grpc.ClientConn) {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	g, err := gate.Open(nil, gate.Options{Log: log, Budget: time.Minute})
	must(t, err)
	listener, err := Listen("127.0.0.1:0")
	must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- Serve(ctx, listener, g.Point, Options{Ready: ctx, Limits: limits, Log: log}) }()
	t.Cleanup(func() {
		stop()
		must(t, <-served)
		must(t, g.Close())
	})
	return func() *grpc.ClientConn {
		conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(64<<10))
		must(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
}

// echoed is a call whose answer is as large as itself.
var echoed = &pb.DecideRequest{Tool: "echo", Id: strings.Repeat("x", 256<<10)}

func TestClientThatNeverReadsIsCutOff(t *testing.T) {
	for _, method := range []string{pb.DecisionService_Decide_FullMethodName, pb.DecisionService_DecideStream_FullMethodName} {
		connect := limited(t, Limits{Connections: 8, StreamsEach: 1000, Streams: 1000, Bytes: 4 << 20})
		good, err := pb.NewDecisionServiceClient(connect()).DecideStream(t.Context())
		must(t, err)
		deaf := connect()
		var first grpc.ClientStream
		for range 40 { // each has 10 MiB pass
			must(t, good.Send(echoed))
			_, err := good.Recv()
			must(t, err)
			if stream, err := deaf.NewStream(t.Context(), &grpc.StreamDesc{ServerStreams: true}, method); err == nil && stream.SendMsg(echoed) == nil && first == nil {
				first = stream
			}
		}
		if err := first.RecvMsg(new(pb.DecideResponse)); status.Code(err) != codes.Unavailable {
			t.Errorf("%s: the first answer was kept: %v", method, err)
		}
	}
}

func TestCompressedRequestIsRefused(t *testing.T) {
	client := pb.NewDecisionServiceClient(limited(t, DefaultLimits)())
	if _, err := client.Decide(t.Context(), echoed, grpc.UseCompressor(gzip.Name)); status.Code(err) != codes.Unimplemented {
		t.Errorf("got %v", err)
	}
}

func TestEndlessStreamsAreRefused(t *testing.T) {
	connect := limited(t, Limits{Connections: 2, StreamsEach: 3, Streams: 4, Bytes: 4 << 20})
	watch := func(ctx context.Context, conn *grpc.ClientConn) error {
		stream, err := pb.NewDecisionServiceClient(conn).WatchTools(ctx, new(pb.WatchToolsRequest))
		if err == nil {
			_, err = stream.Recv()
		}
		return err
	}
	waits := func(conn *grpc.ClientConn) bool {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		return status.Code(watch(ctx, conn)) == codes.DeadlineExceeded
	}
	greedy, other, third := connect(), connect(), connect()
	for range 3 {
		must(t, watch(t.Context(), greedy))
	}
	if !waits(greedy) {
		t.Error("one connection got a fourth stream")
	}
	must(t, watch(t.Context(), other))
	if err := watch(t.Context(), other); err == nil || !strings.Contains(err.Error(), "4 calls and streams") {
		t.Errorf("a fifth stream got %v", err)
	}
	if !waits(third) {
		t.Error("a third connection was accepted")
	}
	must(t, greedy.Close())
	for deadline := time.Now().Add(30 * time.Second); watch(t.Context(), third) != nil; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the room was never given back")
		}
	}
}
