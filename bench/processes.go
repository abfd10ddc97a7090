package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/interlock/interlock/internal/timing"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// build returns the path of a program, built from the version in go.mod.
func (b *bench) build(pkg string) string {
	path := filepath.Join(b.dir, filepath.Base(pkg))
	if _, err := os.Stat(path); err != nil {
		cmd := exec.Command("go", "build", "-o", path, pkg)
		cmd.Stderr = os.Stderr
		must(0, cmd.Run())
	}
	return path
}

const (
	interlockPackage = "github.com/interlock/interlock/cmd/interlock"
	opaPackage       = "github.com/open-policy-agent/opa"
)

type server struct{ *exec.Cmd }

func (s server) stop() { _, _ = s.Process.Kill(), s.Wait() }

// serve starts a server, and waits for its socket.
func serve(socket string, command ...string) server {
	s := server{exec.Command(command[0], command[1:]...)}
	must(0, s.Start())
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
			return s
		}
	}
	s.stop()
	panic(fmt.Errorf("%v did not start", command))
}

// echo answers an empty message with an empty message.
type echo struct {
	pb.UnimplementedDecisionServiceServer
}

func (echo) Decide(context.Context, *pb.DecideRequest) (*pb.DecideResponse, error) {
	return new(pb.DecideResponse), nil
}

func (echo) DecideStream(stream grpc.BidiStreamingServer[pb.DecideRequest, pb.DecideResponse]) error {
	for {
		if _, err := stream.Recv(); err != nil {
			return err
		}
		if err := stream.Send(new(pb.DecideResponse)); err != nil {
			return err
		}
	}
}

// serveEcho has the same gRPC options as `interlock serve`.
func serveEcho(socket string) error {
	s := grpc.NewServer(grpc.StaticStreamWindowSize(wire.Window), grpc.StaticConnWindowSize(wire.Window),
		grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))))
	pb.RegisterDecisionServiceServer(s, echo{})
	return s.Serve(must(net.Listen("unix", socket)))
}

// grpcPeers returns a unary and a streaming caller, with the options of pep.Dial.
func grpcPeers(socket string, call func(int) *pb.DecideRequest) (unary, streaming peer, conn *grpc.ClientConn) {
	conn = must(grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(wire.Window), grpc.WithStaticConnWindowSize(wire.Window)))
	client, ctx := pb.NewDecisionServiceClient(conn), context.Background()
	stream := must(client.DecideStream(ctx))
	return func(i int) string { return must(client.Decide(ctx, call(i))).GetRule() },
		func(i int) string {
			must(0, stream.Send(call(i)))
			return must(stream.Recv()).GetRule()
		}, conn
}

type principalKey struct{}

func guardPeer(w *workload, client *pep.Client) peer {
	guard := pep.New(client, pep.WithLogger(slog.New(slog.DiscardHandler)),
		pep.WithPrincipal(func(ctx context.Context) *pb.Principal { return ctx.Value(principalKey{}).(*pb.Principal) }))
	return func(i int) string {
		call := w.calls[i]
		ctx := context.WithValue(context.Background(), principalKey{}, call.GetPrincipal())
		return guard.Check(ctx, pep.Call{Tool: call.GetTool(), Args: []byte(call.GetArgsJson())}).Rule
	}
}

// opaServerPeer sends the facts ready-made, so OPA's server resolves no paths.
func opaServerPeer(w *workload, socket string) peer {
	client := &http.Client{Transport: &http.Transport{DisableCompression: true, Dial: func(_, _ string) (net.Conn, error) { return net.Dial("unix", socket) }}}
	bodies := make([][]byte, len(w.calls))
	for i := range bodies {
		bodies[i] = fmt.Appendf(nil, `{"input":%s}`, w.compiled.Input(i))
	}
	return func(i int) string {
		response, err := client.Post("http://localhost/v1/data/peers/findings", "application/json", bytes.NewReader(bodies[i]))
		must(0, err)
		var answer struct{ Result [][2]any }
		must(0, errors.Join(json.Unmarshal(must(io.ReadAll(response.Body)), &answer), response.Body.Close()))
		var best winner
		for _, pair := range answer.Result {
			best.consider(pair[0].(string), pair[1].(object)["rule"].(string))
		}
		return best.rule
	}
}

// sockets times one caller's round trips to other processes.
func (b *bench) sockets() {
	for _, w := range b.workloads {
		b.socketsOf(w)
	}
}

func (b *bench) socketsOf(w *workload) {
	dir := must(os.MkdirTemp(b.dir, "s"))
	ours, empty, opa := filepath.Join(dir, "ours"), filepath.Join(dir, "echo"), filepath.Join(dir, "opa")
	files := w.modules()
	files["data.json"] = w.data()
	must(0, writeFiles(filepath.Join(dir, "bundle"), files))
	defer serve(ours, b.build(interlockPackage), "serve", "--policy", w.policy, "--state", filepath.Join(dir, "state"), "--listen", "unix://"+ours).stop()
	defer serve(empty, must(os.Executable()), "-echo", empty).stop()
	defer serve(opa, b.build(opaPackage), "run", "--server", "--addr", "unix://"+opa, "--log-level", "error", "--skip-version-check",
		"--optimize-store-for-read-speed", "--bundle", filepath.Join(dir, "bundle")).stop()

	unary, streaming, conn := grpcPeers(ours, func(i int) *pb.DecideRequest { return w.calls[i] })
	defer conn.Close()
	echoUnary, echoStreaming, echoConn := grpcPeers(empty, func(int) *pb.DecideRequest { return new(pb.DecideRequest) })
	defer echoConn.Close()
	opaServer := opaServerPeer(w, opa)
	must(0, errors.Join(agree(w, "gRPC", unary), agree(w, "the gRPC stream", streaming), agree(w, "OPA's server", opaServer)))

	client := must(pep.Dial("unix://" + ours))
	defer client.Close()
	guard := guardPeer(w, client)
	var settled []int // a guard would wait for a person
	for i := range w.calls {
		if d := w.compiled.Decide(i); d.GetEffect() != pb.EffectAsk {
			settled = append(settled, i)
			if rule := guard(i); rule != d.GetRule() {
				panic(fmt.Errorf("the guard has %s for %v", rule, w.calls[i]))
			}
		}
	}

	var operations []func(int)
	for _, p := range []peer{unary, echoUnary, streaming, echoStreaming, opaServer, guard} {
		operations = append(operations, func(i int) { p(settled[i]) })
	}
	times := timing.Compare(len(settled), 2*b.each, operations...)
	b.add("gRPC unary, "+w.name+", p50", "an empty echo", nanoseconds, times[0].P50, times[1].P50)
	b.add("gRPC stream, "+w.name+", p50", "an empty echo", nanoseconds, times[2].P50, times[3].P50)
	b.add("gRPC unary, "+w.name+", p50", "OPA's server", nanoseconds, times[0].P50, times[4].P50)
	b.add("The Go guard's check, "+w.name+", p50", "OPA's server", nanoseconds, times[5].P50, times[4].P50)
}

// cold times a whole process that decides one call. OPA gets the bundle alone,
// while we also load the rule library.
func (b *bench) cold() {
	w := must(newWorkload(b.dir, "roles", 1, roleCall))
	bundle := filepath.Join(w.dir, "bundle.tar.gz")
	run := func(input, want string, command ...string) func(int) {
		return func(int) {
			cmd := exec.Command(command[0], command[1:]...)
			cmd.Stdin = bytes.NewReader([]byte(input))
			if out := must(cmd.Output()); !bytes.Contains(out, []byte(want)) {
				panic(fmt.Errorf("%v printed %s", command, out))
			}
		}
	}
	run("", "", b.build(opaPackage), "build", "--output", bundle, filepath.Join(w.dir, "roles.rego"))(0)
	const call = `{"tool":"refund","args":{"amount":900},"principal":{"roles":["support"]}}`
	times := timing.Compare(1, 2*b.each,
		run(call, "refund.limit", b.build(interlockPackage), "decide", "--policy", bundle),
		run(call, "refund.limit", b.build(opaPackage), "eval", "--bundle", bundle, "--stdin-input", "data.interlock"))
	b.add("`interlock decide` from a cold start, p50", "`opa eval`", nanoseconds, times[0].P50, times[1].P50)
}
