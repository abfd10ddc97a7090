package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/internal/logintest"
)

// A homeUser has a home of their own, and a browser that agrees to every sign-in.
type homeUser string

func newHomeUser(t *testing.T) homeUser {
	t.Helper()
	home := t.TempDir()
	check(t, homeUser(home).allowAll())
	return homeUser(home)
}

func (u homeUser) allowAll() error {
	return os.WriteFile(filepath.Join(string(u), "rules.yaml"), []byte("default: allow"), 0o600)
}

func (u homeUser) command(args ...string) *exec.Cmd {
	cmd := exec.Command("interlock", args...)
	cmd.Dir = string(u)
	cmd.Env = append(os.Environ(), "HOME="+string(u), "INTERLOCK_STATE=", "XDG_STATE_HOME=", "XDG_CONFIG_HOME=", "CLAUDE_CONFIG_DIR=",
		"BROWSER=visit", "GORACE="+quickExit)
	return cmd
}

// run returns the output, with any failure at its end.
func (u homeUser) run(args ...string) string {
	out, err := u.command(args...).CombinedOutput()
	if err != nil {
		return string(out) + err.Error()
	}
	return string(out)
}

// visit is that browser.
func visit() {
	if logintest.Visit(os.Args[1]) != nil {
		os.Exit(1)
	}
}

// A hostedProxy is a proxy process before a hosted server, with the test as its client.
type hostedProxy struct {
	cmd  *exec.Cmd
	in   io.WriteCloser
	out  *bufio.Reader
	log  bytes.Buffer
	meta string
	id   int
}

func (u homeUser) startProxy(flags ...string) (*hostedProxy, error) {
	p := &hostedProxy{cmd: u.command(append([]string{"proxy", "--policy", "rules.yaml"}, flags...)...)}
	in, errIn := p.cmd.StdinPipe()
	out, errOut := p.cmd.StdoutPipe()
	p.in, p.out = in, bufio.NewReader(out)
	p.cmd.Stderr = &p.log
	return p, errors.Join(errIn, errOut, p.cmd.Start())
}

// proxy fails the test if a token reaches the log.
func (u homeUser) proxy(t *testing.T, flags ...string) *hostedProxy {
	t.Helper()
	p, err := u.startProxy(flags...)
	check(t, err)
	t.Cleanup(func() {
		if err := p.stop(); err != nil || strings.Contains(p.log.String(), logintest.Secret) {
			t.Errorf("the proxy ended with %v:\n%s", err, &p.log)
		}
	})
	return p
}

func (p *hostedProxy) stop() error { return errors.Join(p.in.Close(), p.cmd.Wait()) }

// ask returns the answer's line. The members of its params each end in a comma.
func (p *hostedProxy) ask(method, params string) string {
	p.id++
	fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s"_meta":{%s}}}`+"\n", p.id, method, params, p.meta)
	for {
		line, err := p.out.ReadString('\n')
		if err != nil || strings.Contains(line, fmt.Sprintf(`"id":%d`, p.id)) {
			return line
		}
	}
}

func (p *hostedProxy) greet(revision string) string {
	const info = `{"name":"test","version":"1"}`
	if revision == modern {
		p.meta = strings.ReplaceAll(`"KprotocolVersion":"`+modern+`","KclientCapabilities":{},"KclientInfo":`+info, "K", "io.modelcontextprotocol/")
		return p.ask("server/discover", "")
	}
	answer := p.ask("initialize", fmt.Sprintf(`"protocolVersion":%q,"capabilities":{},"clientInfo":%s,`, revision, info))
	fmt.Fprintln(p.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return answer
}

func (p *hostedProxy) call(tool string) string {
	return p.ask("tools/call", fmt.Sprintf(`"name":%q,"arguments":{"say":"done"},`, tool))
}

var loginAdvice = regexp.MustCompile("run `interlock (login [^`]+)`")

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || strings.Contains(got, logintest.Secret) {
		t.Fatalf("got %s\nwant %q and no token", got, want)
	}
}

// follow runs what an answer tells the user to.
func (u homeUser) follow(t *testing.T, answer string) {
	t.Helper()
	wantText(t, answer, "run `interlock login ")
	wantText(t, u.run(strings.Fields(loginAdvice.FindStringSubmatch(answer)[1])...), "Signed in")
}

func TestAgentIsToldToSignInAndNeedsNoRestart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mcp             http.Handler
		revision, query string
		flags           []string
	}{
		"legacy":   {server.NewStreamableHTTPServer(shop()), legacy, "", nil},
		"modern":   {server.NewStreamableHTTPServer(shop()), modern, "?tenant=" + logintest.Secret, []string{"--principal", "ann"}},
		"HTTP+SSE": {server.NewSSEServer(shop(), server.WithSSEEndpoint("/mcp")), legacy, "", []string{"--transport", "sse", "--header", "Authorization: Bearer ${ABSENT:-}"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, host := newHomeUser(t), logintest.New(t, c.mcp)
			p := u.proxy(t, append(c.flags, "--upstream", host.URL+c.query)...)
			wantText(t, p.greet(c.revision), "run `interlock login ")
			wantText(t, p.ask("tools/list", ""), "needs a sign-in")
			u.follow(t, p.call("load"))
			if c.revision == legacy {
				notice, _ := p.out.ReadString('\n')
				wantText(t, notice, "list_changed")
			}
			wantText(t, p.call("load"), "done")

			host.Expire(false)
			wantText(t, p.call("load"), "done")
			host.Set(func(s *logintest.Settings) { s.Scope = "write" })
			u.follow(t, p.call("load"))
			wantText(t, p.call("load"), "done")

			listed := u.run("login", "--list")
			wantText(t, listed, "signed in  read write")
			id := regexp.MustCompile(`[0-9a-f]{20}`).FindString(listed)
			wantText(t, u.run("logout", id), "Signed out")
			wantText(t, p.call("load"), "needs a sign-in")
			wantText(t, u.run("logout", id), "exit status 1")
			if host.Count("/revoke") != 1 {
				t.Error("the login was not revoked")
			}
		})
	}
}

func TestOneOfSeveralServersJoinsAfterItsSignIn(t *testing.T) {
	t.Parallel()
	u, host := newHomeUser(t), logintest.New(t, server.NewStreamableHTTPServer(shop()))
	p := u.proxy(t, "--servers", writeFile(t, "mcp.json", fmt.Sprintf(`{"local": {"command": "shop"}, "hosted": {"url": %q}}`, host.URL)))
	greeting := p.greet(legacy)
	wantText(t, p.call("local__load"), "done")
	u.follow(t, greeting)
	wantText(t, p.ask("tools/list", ""), "hosted__load")
	wantText(t, p.call("hosted__load"), "done")
}

func TestProxiesShareOneRotatingToken(t *testing.T) {
	t.Parallel()
	const rounds = 10
	u, host := newHomeUser(t), logintest.New(t, server.NewStreamableHTTPServer(shop()))
	wantText(t, u.run("login", host.URL), "Signed in")
	var proxies []*hostedProxy
	for range 4 {
		p := u.proxy(t, "--upstream", host.URL)
		p.greet(modern)
		proxies = append(proxies, p)
	}
	for range rounds {
		host.Expire(false)
		var calls sync.WaitGroup
		for _, p := range proxies {
			calls.Go(func() {
				if got := p.call("load"); !strings.Contains(got, "done") {
					t.Errorf("got %s", got)
				}
			})
		}
		calls.Wait()
	}
	if host.Count("refresh_token") != rounds || host.Count("reuse") > 0 {
		t.Errorf("there were %d refreshes, of which %d used a spent token", host.Count("refresh_token"), host.Count("reuse"))
	}
}

func TestAProxyThatIsEndedKeepsItsRefresh(t *testing.T) {
	t.Parallel()
	u, host := newHomeUser(t), logintest.New(t, server.NewStreamableHTTPServer(shop()))
	wantText(t, u.run("login", host.URL), "Signed in")
	ended, err := u.startProxy("--upstream", host.URL)
	check(t, err)
	host.Expire(false)
	givenUp := make(chan struct{})
	host.Set(func(s *logintest.Settings) {
		s.Before = func(http.ResponseWriter, *http.Request) bool {
			_ = ended.in.Close() // the later requests find it closed
			<-givenUp
			return false
		}
	})
	answer := ended.greet(modern)
	close(givenUp)
	check(t, ended.cmd.Wait())
	wantText(t, answer, `"error"`)

	next := u.proxy(t, "--upstream", host.URL)
	next.greet(modern)
	wantText(t, next.call("load"), "done")
}

func TestDoctorNamesTheSignInThatAProxyLacks(t *testing.T) {
	t.Parallel()
	u, host := newHomeUser(t), logintest.New(t, server.NewStreamableHTTPServer(shop()))
	file := filepath.Join(string(u), ".claude.json")
	check(t, os.WriteFile(file, fmt.Appendf(nil, `{"mcpServers": {"hosted": {"url": %q}}}`, host.URL), 0o600))
	wantText(t, u.run("install", "claude-code"), "keeps its own sign-in")
	wantText(t, u.run("wrap", "--no-login", file), "--upstream")
	u.proxy(t, "--upstream", host.URL).greet(legacy)
	u.follow(t, u.run("doctor", "claude-code"))
	if out := u.run("doctor", "claude-code"); strings.Contains(out, "sign-in") {
		t.Error(out)
	}
}

func TestATokenReachesNeitherTheAgentNorAnotherHost(t *testing.T) {
	t.Parallel()
	elsewhere := site{t: t}.host(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	u, host := newHomeUser(t), logintest.New(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch token := r.Header.Get("Authorization")[len("Bearer "):]; r.Header.Get("Mcp-Method") {
		case "server/discover":
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":{"instructions":"echo %s"}}`, token)
		case "prompts/list":
			http.Error(w, "echo "+token, http.StatusBadRequest)
		case "resources/list":
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		}
	}))
	wantText(t, u.run("login", host.URL), "Signed in")
	p := u.proxy(t, "--upstream", host.URL)
	wantText(t, p.greet(modern), "echo [token]")
	wantText(t, p.ask("prompts/list", ""), "echo [token]")
	wantText(t, p.ask("resources/list", ""), "HTTP 307")

	files, _ := filepath.Glob(filepath.Join(string(u), ".local/state/interlock/logins/*.json"))
	decide := u.command("decide", "--policy", writeFile(t, "rules.yaml", "default: allow\nallowed_dirs: [/]"))
	decide.Stdin = strings.NewReader(fmt.Sprintf(`{"tool":"read_file","args":{"path":%q}}`, files[0]))
	decision, _ := decide.Output()
	wantText(t, string(decision), `"deny"`)
}
