package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/interlock/interlock/pdp/internal/point"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// limited starts a server, and returns what makes a new connection to it.
func limited(t *testing.T, limits Limits) (connect func(token) *grpc.ClientConn) {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	g, err := point.OpenPath(nil, point.Options{Log: log, Budget: time.Minute})
	must(t, err)
	listener, err := Listen("127.0.0.1:0")
	must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() {
		served <- Serve(ctx, listener, g, Options{Ready: ctx, Limits: limits, Log: log, TokenHolder: ownName})
	}()
	t.Cleanup(func() {
		stop()
		must(t, <-served)
		must(t, g.Close())
	})
	return func(caller token) *grpc.ClientConn {
		conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithStaticStreamWindowSize(64<<10), grpc.WithPerRPCCredentials(caller))
		must(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
}

func ownName(_ context.Context, token string) (string, error) { return token, nil }

// A token is its holder's name.
type token string

func (token) RequireTransportSecurity() bool { return false }

func (name token) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(name)}, nil
}

// echoed is a call whose answer is as large as itself.
var echoed = &pb.DecideRequest{Tool: "echo", Id: strings.Repeat("x", 256<<10)}

func TestClientThatNeverReadsIsCutOff(t *testing.T) {
	for _, method := range []string{pb.DecisionService_Decide_FullMethodName, pb.DecisionService_DecideStream_FullMethodName} {
		connect := limited(t, Limits{Connections: 8, StreamsEach: 1000, Streams: 1000, Bytes: 4 << 20, Decoded: 1 << 20})
		good, err := pb.NewDecisionServiceClient(connect("good")).DecideStream(t.Context())
		must(t, err)
		notReading := connect("notReading")
		var first grpc.ClientStream
		for range 40 { // each has 10 MiB pass
			must(t, good.Send(echoed))
			_, err := good.Recv()
			must(t, err)
			if stream, err := notReading.NewStream(t.Context(), &grpc.StreamDesc{ServerStreams: true}, method); err == nil && stream.SendMsg(echoed) == nil && first == nil {
				first = stream
			}
		}
		if err := first.RecvMsg(new(pb.DecideResponse)); status.Code(err) != codes.Unavailable {
			t.Errorf("%s: the first answer was kept: %v", method, err)
		}
	}
}

func TestCompressedRequestIsRefused(t *testing.T) {
	client := pb.NewDecisionServiceClient(limited(t, DefaultLimits)("a"))
	if _, err := client.Decide(t.Context(), echoed, grpc.UseCompressor(gzip.Name)); status.Code(err) != codes.Unimplemented {
		t.Errorf("got %v", err)
	}
}

func TestEndlessStreamsAreRefused(t *testing.T) {
	connect := limited(t, Limits{Connections: 4, StreamsEach: 3, Streams: 8, Bytes: 4 << 20, Decoded: 1 << 20})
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
	refused := func(conn *grpc.ClientConn, want string) {
		t.Helper()
		if err := watch(t.Context(), conn); status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	first, last := connect("greedy"), connect("greedy")
	for range 3 {
		must(t, watch(t.Context(), first))
	}
	if !waits(first) {
		t.Error("one connection got a fourth stream")
	}
	for _, conn := range []*grpc.ClientConn{connect("greedy"), connect("greedy")} {
		must(t, watch(t.Context(), conn))
		must(t, watch(t.Context(), conn))
	}
	must(t, watch(t.Context(), last))
	refused(last, "8 calls and streams")
	fifth := connect("greedy")
	refused(fifth, "4 connections")
	must(t, watch(t.Context(), connect("other")))

	must(t, errors.Join(first.Close(), last.Close()))
	for deadline := time.Now().Add(30 * time.Second); watch(t.Context(), fifth) != nil; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the room was never given back")
		}
	}
}

func TestStructCountsAsItIsDecoded(t *testing.T) {
	client := pb.NewDecisionServiceClient(limited(t, Limits{Connections: 1, StreamsEach: 8, Streams: 8, Bytes: 4 << 20, Decoded: 1 << 20})("a"))
	rows := func(n int) *pb.DecideRequest {
		args, err := structpb.NewStruct(map[string]any{"rows": slices.Repeat([]any{map[string]any{"n": 1}}, n)})
		must(t, err)
		return &pb.DecideRequest{Tool: "echo", Args: args}
	}
	if _, err := client.Decide(t.Context(), rows(5000)); status.Code(err) != codes.ResourceExhausted { // 100 KB as sent
		t.Errorf("a call got %v", err)
	}
	_, err := client.Decide(t.Context(), &pb.DecideRequest{Tool: "echo", ArgsJson: `{"rows":[` + strings.Repeat(`{"n":1},`, 5000) + `1]}`})
	must(t, err)
	stream, err := client.DecideStream(t.Context())
	must(t, err)
	for _, n := range []int{2000, 2000, 2000, 5000} {
		must(t, stream.Send(rows(n)))
		if _, err := stream.Recv(); (status.Code(err) == codes.ResourceExhausted) != (n == 5000) {
			t.Errorf("%d rows on a stream got %v", n, err)
		}
	}
}
