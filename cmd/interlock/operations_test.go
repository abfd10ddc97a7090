package main

import (
	"bufio"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/internal/certs"
	"github.com/interlock/interlock/internal/pdptest"
)

// A daemon is interlock with its log in JSON.
type daemon struct {
	*exec.Cmd
	t   *testing.T
	log *json.Decoder
}

func startDaemon(t *testing.T, env []string, args ...string) daemon {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("it needs signals")
	}
	cmd := exec.CommandContext(t.Context(), "interlock", append(args, "--log-format", "json", "--state", t.TempDir())...)
	cmd.Env = append(append(os.Environ(), "GORACE="+quickExit), env...)
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	return daemon{cmd, t, json.NewDecoder(stderr)}
}

// logged waits until each of some fields has been in a line.
func (d daemon) logged(fields ...string) map[string]any {
	d.t.Helper()
	all := map[string]any{}
	for _, field := range fields {
		for all[field] == nil {
			check(d.t, d.log.Decode(&all))
		}
	}
	return all
}

func get(client *http.Client, url, token string) string {
	request, _ := http.NewRequest(http.MethodGet, url, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %.3000s", part, text)
		}
	}
}

func TestServeOverTCPUntilDrained(t *testing.T) {
	t.Parallel()
	const token, adminToken = "0123456789abcdef", "fedcba9876543210"
	folder := t.TempDir()
	files := pdptest.NewCertificates(t, folder)
	d := startDaemon(t, []string{"INTERLOCK_ADMIN_TOKEN=" + adminToken}, "serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--drain", "1h",
		"--tls-cert", files.Certificate, "--tls-key", files.Key, "--client-ca", files.CA, "--tokens", writeFile(t, "tokens", "gateway "+token))
	at := d.logged("address", "url")
	url := at["url"].(string)
	run := func(variable string, args ...string) string {
		cmd := exec.Command("interlock", append(args, "--pdp", at["address"].(string))...)
		cmd.Stdin, cmd.Env = strings.NewReader(`{"tool":"launch"}`), append(os.Environ(), "GORACE="+quickExit, variable,
			"INTERLOCK_PDP_CA="+files.CA, "INTERLOCK_PDP_CERT="+files.Certificate, "INTERLOCK_PDP_KEY="+files.Key)
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	contains(t, run("INTERLOCK_PDP_TOKEN="+token, "decide"), `"effect":"ask"`)
	contains(t, run("INTERLOCK_PDP_TOKEN="+adminToken, "decide"), "the token is not valid here")
	contains(t, run("INTERLOCK_ADMIN_TOKEN="+adminToken, "approvals", "list"), "launch")

	pdptest.NewCertificates(t, folder)
	trust, err := certs.Open(certs.Files{CA: files.CA}, slog.Default())
	check(t, err)
	client := httpsClient(trust.Client())
	contains(t, get(client, url+"/metrics", ""), "401 ")
	contains(t, get(client, url+"/metrics", token), `interlock_decisions_total{effect="ask",gate="tool",rule="tool.default"} 1`, "go_goroutines")
	contains(t, get(client, url+"/readyz", ""), "200 ok")

	check(t, d.Process.Signal(os.Interrupt))
	d.logged("for")
	contains(t, get(client, url+"/readyz", ""), "503 draining")
	contains(t, get(client, url+"/healthz", ""), "200 ok")
	check(t, d.Process.Signal(os.Interrupt))
	check(t, d.Wait())
}

func httpsClient(config *tls.Config) *http.Client {
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
}

func TestTraceRunsThroughProxyDecisionPointAndServer(t *testing.T) {
	t.Parallel()
	const trace, caller, private = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7", "private-argument"
	var mu sync.Mutex
	var exported, forwarded string
	spans := map[string]*otlp.Span{}
	peers := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		if r.URL.Path == "/mcp" {
			forwarded += "header " + r.Header.Get("Traceparent") + " " + string(body)
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":%q}]}}`, private)
			return
		}
		var batch collector.ExportTraceServiceRequest
		exported += string(body)
		if proto.Unmarshal(body, &batch) != nil {
			t.Errorf("%s got %q", r.URL, body)
		}
		for _, of := range batch.ResourceSpans {
			for _, span := range of.ScopeSpans[0].Spans {
				spans[span.Name] = span
			}
		}
	}))
	defer peers.Close()
	env := []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + peers.URL}
	point := startDaemon(t, env, "serve", "--listen", "127.0.0.1:0")
	proxy := exec.CommandContext(t.Context(), "interlock", "proxy", "--pdp", point.logged("address")["address"].(string), "--upstream", peers.URL+"/mcp")
	proxy.Env = append(os.Environ(), "GORACE="+quickExit, env[0])
	in, err := proxy.StdinPipe()
	check(t, err)
	out, err := proxy.StdoutPipe()
	check(t, err)
	check(t, proxy.Start())
	fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"message":%q},"_meta":{"traceparent":"00-%s-%s-01"}}}`+"\n",
		private, trace, caller)
	answer, _ := bufio.NewReader(out).ReadString('\n')
	contains(t, answer, private)
	check(t, in.Close())
	check(t, proxy.Wait())
	check(t, point.Process.Signal(os.Interrupt))
	check(t, point.Wait())

	mu.Lock()
	defer mu.Unlock()
	own := hex.EncodeToString(spans["tools/call echo"].GetSpanId())
	for name, parent := range map[string]string{"tools/call echo": caller, "decide tool": own, "decide output": own} {
		if span := spans[name]; hex.EncodeToString(span.GetTraceId()) != trace || hex.EncodeToString(span.GetParentSpanId()) != parent {
			t.Errorf("%s is %v, want a child of %s", name, span, parent)
		}
	}
	next := "00-" + trace + "-" + own + "-01"
	contains(t, forwarded, "header "+next, `"traceparent":"`+next+`"`)
	contains(t, exported, "interlock-proxy", "tool.auto")
	if strings.Contains(exported, private) {
		t.Error("a span holds an argument or a result")
	}
}
