package pdp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// The socket's path is relative, since a temporary folder's can be too long.
const (
	socket  = "pdp.sock"
	address = "unix:" + socket
	service = "interlock.v1.DecisionService"
)

// serve offers the embedded policy in the working folder. Stop ends the server
// and returns what Serve did.
func serve(t *testing.T, engine pdp.Engine) (conn *grpc.ClientConn, stop func() error) {
	t.Helper()
	p := open(t, embedded, engine)
	listener, err := pdp.Listen(address)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- p.Serve(ctx, listener) }()
	stop = sync.OnceValue(func() error { cancel(); return <-done })
	conn, err = grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(pb.MaxMessageSize)))
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(conn.Close(), stop())) })
	return conn, stop
}

func TestServeDecides(t *testing.T) {
	enterTempDir(t)
	calls := []*pb.DecideRequest{
		call("read_file", `{"path":".env"}`),
		call("read_file", `{`),
		call("write_file", `{"path":"a","content":"`+strings.Repeat("x", 5<<20)+`"}`), // over gRPC's usual limit
		call("launch", ""),
	}
	wants := []string{"deny path.forbidden", "deny call.invalid", "allow tool.auto", "ask tool.default"}
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			conn, _ := serve(t, engine)
			client := pb.NewDecisionServiceClient(conn)
			for i, request := range calls {
				request.Id = fmt.Sprint(i)
				if d, err := client.Decide(t.Context(), request); err != nil || outcome(d) != wants[i] {
					t.Errorf("call %d: got %s, %v; want %s", i, outcome(d), err, wants[i])
				}
			}

			stream, err := client.DecideStream(t.Context())
			must(t, err)
			for _, request := range calls {
				must(t, stream.Send(request))
			}
			must(t, stream.CloseSend())
			for i, want := range wants {
				if d, err := stream.Recv(); err != nil || outcome(d) != want || d.GetCallId() != fmt.Sprint(i) {
					t.Errorf("streamed call %d: got %s, %v; want %s", i, outcome(d), err, want)
				}
			}
			if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
				t.Errorf("the stream ends with %v", err)
			}

			list, err := client.FilterTools(t.Context(), &pb.FilterToolsRequest{Tools: []*pb.Tool{{Name: "echo"}}})
			if err != nil || len(list.GetTools()) != 1 || !list.GetTools()[0].GetVisible() {
				t.Errorf("FilterTools = %v, %v", list, err)
			}
		})
	}
}

func TestServeReflects(t *testing.T) {
	enterTempDir(t)
	conn, _ := serve(t, pdp.EngineCompiled)
	stream, err := reflection.NewServerReflectionClient(conn).ServerReflectionInfo(t.Context())
	must(t, err)
	must(t, stream.Send(&reflection.ServerReflectionRequest{
		MessageRequest: &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: service},
	}))
	if response, err := stream.Recv(); err != nil || len(response.GetFileDescriptorResponse().GetFileDescriptorProto()) == 0 {
		t.Errorf("got %v, %v", response, err)
	}
}

func TestServeStopsGracefully(t *testing.T) {
	enterTempDir(t)
	conn, stop := serve(t, pdp.EngineCompiled)
	watch, err := health.NewHealthClient(conn).Watch(t.Context(), &health.HealthCheckRequest{Service: service})
	must(t, err)
	await := func(want health.HealthCheckResponse_ServingStatus) {
		if got, err := watch.Recv(); err != nil || got.GetStatus() != want {
			t.Fatalf("health is %v, %v; want %v", got, err, want)
		}
	}
	client := pb.NewDecisionServiceClient(conn)
	stream, err := client.DecideStream(t.Context())
	must(t, err)
	ask := func() {
		must(t, stream.Send(call("echo", "")))
		if d, err := stream.Recv(); err != nil || outcome(d) != "allow tool.auto" {
			t.Fatalf("got %v, %v", d, err)
		}
	}
	await(health.HealthCheckResponse_SERVING)
	ask()

	stopped := make(chan error, 1)
	go func() { stopped <- stop() }()
	await(health.HealthCheckResponse_NOT_SERVING)
	ask()

	// The streams stay open, and must not hold the server for ever.
	must(t, <-stopped)
	if _, err := os.Lstat(socket); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the socket is left behind: %v", err)
	}
	if _, err := client.Decide(t.Context(), call("echo", "")); status.Code(err) != codes.Unavailable {
		t.Errorf("a call after the stop gets %v", err)
	}
}

func TestListenReplacesAStaleSocket(t *testing.T) {
	enterTempDir(t)
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket, Net: "unix"})
	must(t, err)
	stale.SetUnlinkOnClose(false)
	must(t, stale.Close())

	conn, _ := serve(t, pdp.EngineCompiled)
	if info, err := os.Lstat(socket); err != nil || info.Mode() != fs.ModeSocket|0o600 {
		t.Errorf("the socket is %v, %v; want mode 0600", info, err)
	}
	if _, err := health.NewHealthClient(conn).Check(t.Context(), &health.HealthCheckRequest{}); err != nil {
		t.Error(err)
	}
}

func TestListenReplacesNothingElse(t *testing.T) {
	enterTempDir(t)
	conn, _ := serve(t, pdp.EngineCompiled)
	files{"file": "kept", "folder/": "", "link -> " + socket: ""}.create(t)
	for address, cause := range map[string]string{
		address:                            "is in use",
		"unix:file":                        "not a socket",
		"unix:folder":                      "not a socket",
		"unix:link":                        "not a socket",
		"unix:missing/pdp.sock":            "no such file",
		"unix:@abstract":                   "unix:///path",
		"127.0.0.1":                        "unix:///path",
		"unix:" + strings.Repeat("a", 200): "too long",
	} {
		if _, err := pdp.Listen(address); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Listen(%s): got %v, want %q", address, err, cause)
		}
	}
	if text, err := os.ReadFile("file"); string(text) != "kept" {
		t.Errorf("the file holds %q, %v", text, err)
	}
	if _, err := health.NewHealthClient(conn).Check(t.Context(), &health.HealthCheckRequest{}); err != nil {
		t.Errorf("the live server is lost: %v", err)
	}
}
