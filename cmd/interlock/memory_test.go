package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/server"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/mcpgo"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// BenchmarkMemory puts a process under a load, and under ten times that. It reports the
// process's peak resident memory, how many of the load's requests were refused, and
// the median time that a refusal took. Run it with -benchtime 1x.
func BenchmarkMemory(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("it reads /proc")
	}
	for _, load := range []struct {
		name  string
		count int
		run   func(t *trial, count int)
	}{
		{"rows/http", 12, rowsOverHTTP},
		{"rows/grpc", 12, rowsOverGRPC(pb.DecisionService_Decide_FullMethodName, false)},
		{"rows/stream", 12, rowsOverGRPC(pb.DecisionService_DecideStream_FullMethodName, false)},
		{"rows/struct", 12, rowsOverGRPC(pb.DecisionService_Decide_FullMethodName, true)},
		{"unread/stdio", 200, unreadOnStdio(func(*trial) []string { return []string{"--", "flood"} }, "report")},
		{"unread/remote", 200, unreadOnStdio(func(t *trial) []string { return []string{"--upstream", t.remoteFlood()} }, "report")},
		{"unread/several", 200, unreadOnStdio((*trial).severalFloods, "a__report", "b__report")},
		{"unread/http", 200, unreadOverHTTP},
		{"unanswered", 40, unanswered},
		{"connections/http", 1000, httpConnections},
		{"connections/grpc", 1000, grpcConnections},
		{"streams", 4000, grpcStreams},
		{"sessions", 100, sessions},
		{"tools", 10_000, inventedTools},
		{"protect", 2000, protectedServers},
	} {
		for _, count := range []int{load.count, 10 * load.count} {
			b.Run(fmt.Sprint(load.name, "/", count), func(b *testing.B) {
				for b.Loop() {
					t := &trial{B: b, dir: b.TempDir()}
					load.run(t, count)
					t.report()
				}
			})
		}
	}
}

// A trial is one process under one load.
type trial struct {
	*testing.B
	dir string
	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Reader

	mu       sync.Mutex
	refusals []time.Duration
}

const greedy, modest = "a-greedy-callers-token", "a-modest-callers-token"

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) file(name, text string) string {
	path := filepath.Join(t.dir, name)
	t.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// start runs a command with the collector's defaults, and returns its log.
func (t *trial) start(name string, args ...string) (log string) {
	t.cmd = exec.Command(name, args...)
	t.cmd.Env = append(os.Environ(), "GOGC=", "GOMEMLIMIT=", "INTERLOCK_STATE="+filepath.Join(t.dir, "state"))
	stderr, err := os.Create(filepath.Join(t.dir, "log"))
	t.must(err)
	defer stderr.Close()
	t.cmd.Stderr = stderr
	t.in, err = t.cmd.StdinPipe()
	t.must(err)
	out, err := t.cmd.StdoutPipe()
	t.must(err)
	t.must(t.cmd.Start())
	t.Cleanup(func() {
		t.must(t.cmd.Process.Kill())
		_ = t.cmd.Wait() // it was killed
	})
	t.out = bufio.NewReader(out)
	return stderr.Name()
}

func (t *trial) interlock(command string, args ...string) (log string) {
	return t.start("interlock", append([]string{command, "--policy", t.file("rules.yaml", "default: allow")}, args...)...)
}

// listen returns HOST:PORT.
func (t *trial) listen(command, flag string, args ...string) (address string) {
	log := t.interlock(command, append([]string{flag, "127.0.0.1:0", "--tokens", t.file("tokens", "greedy "+greedy+"\nmodest "+modest)}, args...)...)
	announced := regexp.MustCompile(`(?:url=http://|address=)(\S+)`)
	if !eventually(func() bool {
		text, _ := os.ReadFile(log) // it was just made
		if found := announced.FindSubmatch(text); found != nil {
			address = string(found[1])
		}
		return address != ""
	}) {
		t.Fatal("it does not listen")
	}
	return address
}

// count notes the end of a request.
func (t *trial) count(began time.Time, refused bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if refused {
		t.refusals = append(t.refusals, time.Since(began))
	}
}

func (t *trial) procFile(name string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", t.cmd.Process.Pid, name))
	t.must(err)
	return string(text)
}

// settle returns once the process has read nothing for a second.
func (t *trial) settle() {
	for before := -1; ; time.Sleep(time.Second) {
		var read int
		_, err := fmt.Sscanf(t.procFile("io"), "rchar: %d", &read)
		t.must(err)
		if read>>20 == before {
			return
		}
		before = read >> 20
	}
}

func (t *trial) report() {
	peak, err := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(t.procFile("status"))[1])
	t.must(err)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ReportMetric(float64(peak>>10), "peak-MiB")
	t.ReportMetric(float64(len(t.refusals)), "refused")
	slices.Sort(t.refusals)
	if len(t.refusals) > 0 {
		t.ReportMetric(t.refusals[len(t.refusals)/2].Seconds()*1000, "ms/refusal")
	}
}

func atOnce(count int, do func(i int)) {
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() { do(i) })
	}
	all.Wait()
}

func (t *trial) post(url, token string, body []byte) (status int, session string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(body))
	t.must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	t.must(err)
	defer response.Body.Close()
	return response.StatusCode, response.Header.Get("Mcp-Session-Id")
}

// smallRows is 4.6 MB.
func smallRows() string {
	return `{"rows":[` + strings.Repeat(`{"id":1234,"name":"abc","ok":true},`, 131_000) + `{}]}`
}

func rowsOverHTTP(t *trial, count int) {
	body := []byte(`{"tool":"save","args":` + smallRows() + `}`)
	url := "http://" + t.listen("serve", "--http") + "/v1/decide"
	atOnce(count, func(int) {
		began := time.Now()
		status, _ := t.post(url, greedy, body)
		t.count(began, status != http.StatusOK)
	})
}

func (t *trial) dial(address string) *grpc.ClientConn {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithReadBufferSize(0), grpc.WithWriteBufferSize(0))
	t.must(err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func (t *trial) as(token string) context.Context {
	return metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token)
}

func rowsOverGRPC(method string, asStruct bool) func(*trial, int) {
	return func(t *trial, count int) {
		request := &pb.DecideRequest{Tool: "save", ArgsJson: smallRows()}
		if asStruct {
			args := new(structpb.Struct)
			t.must(protojson.Unmarshal([]byte(smallRows()), args))
			encoded, err := proto.Marshal(&pb.DecideRequest{Tool: "save", Args: args})
			t.must(err)
			request = new(pb.DecideRequest)
			request.ProtoReflect().SetUnknown(encoded) // so that they all go at once
		}
		address := t.listen("serve", "--listen")
		atOnce(count, func(int) {
			began := time.Now()
			stream, err := t.dial(address).NewStream(t.as(greedy), &grpc.StreamDesc{ServerStreams: true}, method)
			t.count(began, err != nil || stream.SendMsg(request) != nil || stream.RecvMsg(new(pb.DecideResponse)) != nil)
		})
	}
}

var (
	requestID   = regexp.MustCompile(`"id":(\d+)`)
	largeResult = sync.OnceValue(func() string {
		return `{"content":[{"type":"text","text":"` + strings.Repeat("some text ", 500_000) + `"}]}`
	})
)

// flood answers a call with 5 MB, and a list with 1,000 new tools.
func flood(w io.Writer, request []byte) {
	id := requestID.FindSubmatch(request)
	if id == nil {
		return
	}
	result := `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`
	if bytes.Contains(request, []byte("tools/call")) {
		result = largeResult()
	} else if bytes.Contains(request, []byte("tools/list")) {
		tools := make([]string, 1000)
		for i := range tools {
			tools[i] = fmt.Sprintf(`{"name":"t%s_%d","description":%q,"inputSchema":{"type":"object"}}`, id[1], i, strings.Repeat("some text ", 100))
		}
		result = `{"tools":[` + strings.Join(tools, ",") + `]}`
	}
	_, _ = io.Copy(w, io.MultiReader(strings.NewReader(`{"jsonrpc":"2.0","id":`+string(id[1])+`,"result":`), strings.NewReader(result), strings.NewReader("}\n")))
}

func serveFlood() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		flood(os.Stdout, lines.Bytes())
	}
}

func (t *trial) remote(handle http.HandlerFunc) (url string) {
	web := httptest.NewServer(handle)
	t.Cleanup(web.Close)
	return web.URL
}

func (t *trial) remoteFlood() (url string) {
	return t.remote(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body) // an empty one gets no answer
		w.Header().Set("Content-Type", "application/json")
		flood(w, request)
	})
}

func (t *trial) severalFloods() []string {
	return []string{"--servers", t.file("mcp.json", `{"mcpServers":{"a":{"command":"flood"},"b":{"url":"`+t.remoteFlood()+`"}}}`)}
}

func toolCall(id int, tool, args string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", id, tool, args)
}

func (t *trial) send(line []byte) {
	_, err := t.in.Write(line)
	t.must(err)
}

func (t *trial) receive() {
	began := time.Now()
	line, err := t.out.ReadBytes('\n')
	t.must(err)
	t.count(began, bytes.Contains(line[:min(len(line), 100)], []byte(`"error"`)) || bytes.Contains(line, []byte(`"isError"`)))
}

// unreadOnStdio reads on in the end, and takes some of the results.
func unreadOnStdio(servers func(*trial) []string, tools ...string) func(*trial, int) {
	return func(t *trial, count int) {
		t.interlock("proxy", servers(t)...)
		for id := range count {
			t.send(toolCall(id, tools[id%len(tools)], "{}"))
		}
		time.Sleep(time.Second)
		t.settle()
		for range 10 {
			t.receive()
		}
	}
}

var handshake = []byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}`)

// unreadOverHTTP sends each call on a connection of its own, and reads only the heads of the first 100 answers.
func unreadOverHTTP(t *trial, count int) {
	address := t.listen("proxy", "--listen", "--", "flood")
	_, session := t.post("http://"+address+"/mcp", greedy, handshake)
	heads := make(chan *http.Response, count)
	began := time.Now()
	for id := range count {
		conn, err := net.Dial("tcp", address)
		t.must(err)
		t.Cleanup(func() { conn.Close() })
		call := toolCall(id+1, "report", "{}")
		fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nMcp-Session-Id: %s\r\n"+
			"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", greedy, session, len(call), call)
		go func() {
			if head, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil { //nolint:bodyclose // it must stay unread
				heads <- head
			}
		}()
	}
	for range 100 {
		t.count(began, (<-heads).ContentLength > 0) // only a short body has a length
	}
}

// unanswered sends calls of 5 MB to a server that takes none.
func unanswered(t *trial, count int) {
	t.interlock("proxy", "--upstream", t.remote(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	var sent atomic.Int64 // when the last call began
	go func() {
		for _, err := t.out.ReadBytes('\n'); err == nil; _, err = t.out.ReadBytes('\n') {
			t.count(time.Unix(0, sent.Load()), true)
		}
	}()
	for id := range count {
		sent.Store(time.Now().UnixNano())
		t.send(toolCall(id, "save", largeResult()))
	}
	t.settle()
}

func httpConnections(t *trial, count int) {
	address := t.listen("serve", "--http")
	for range count {
		began := time.Now()
		conn, err := net.Dial("tcp", address)
		t.must(err)
		t.Cleanup(func() { conn.Close() })
		fmt.Fprintf(conn, "GET /v1/decide HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", greedy)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		t.must(err)
		t.must(response.Body.Close())
		t.count(began, response.Close)
		if response.Close {
			conn.Close()
		}
	}
	if status, _ := t.post("http://"+address+"/v1/decide", modest, []byte(`{"tool":"a"}`)); status != http.StatusOK {
		t.Errorf("another caller got %d", status)
	}
}

func (t *trial) watch(conn *grpc.ClientConn, token string) error {
	began := time.Now()
	stream, err := pb.NewDecisionServiceClient(conn).WatchTools(t.as(token), new(pb.WatchToolsRequest))
	if err == nil {
		_, err = stream.Recv()
	}
	t.count(began, err != nil)
	return err
}

func grpcConnections(t *trial, count int) {
	address := t.listen("serve", "--listen")
	for range count {
		if conn := t.dial(address); t.watch(conn, greedy) != nil {
			conn.Close()
		}
	}
	t.must(t.watch(t.dial(address), modest))
}

func grpcStreams(t *trial, count int) {
	const connections = 8
	address := t.listen("serve", "--listen")
	atOnce(connections, func(int) {
		conn := t.dial(address)
		for range count / connections {
			_ = t.watch(conn, greedy) // it is counted
		}
	})
	t.must(t.watch(t.dial(address), modest))
}

// sessions keeps each in use, by the stream of HTTP+SSE.
func sessions(t *trial, count int) {
	url := "http://" + t.listen("proxy", "--listen", "--upstream", t.remoteFlood()) + "/mcp"
	for range count {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		t.must(err)
		request.Header = http.Header{"Authorization": {"Bearer " + greedy}, "Accept": {"text/event-stream"}}
		began := time.Now()
		response, err := http.DefaultClient.Do(request)
		t.must(err)
		t.Cleanup(func() { response.Body.Close() })
		t.count(began, response.StatusCode != http.StatusOK)
	}
	if status, _ := t.post(url, modest, handshake); status != http.StatusOK {
		t.Errorf("another caller got %d", status)
	}
}

func inventedTools(t *trial, count int) {
	t.interlock("proxy", "--", "flood")
	for id := range count / 1000 {
		t.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/list"}`+"\n", id))
		t.receive()
	}
}

// protectMany is a program that makes a server for each line of its input.
func protectMany() {
	policy, err := pdp.OpenDefault(pdp.WithMemoryState())
	if err != nil {
		panic(err)
	}
	guard := pep.New(policy)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		mcpgo.Protect(server.NewMCPServer("once", "1"), guard)
		fmt.Println()
	}
}

func protectedServers(t *trial, count int) {
	t.start("protect")
	for range count {
		t.send([]byte("\n"))
		t.receive()
	}
}
