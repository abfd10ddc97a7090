package identity

import (
	"bytes"
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const secret = "0123456789abcdef"

func authenticator(t *testing.T, o Options) *Authenticator {
	t.Helper()
	d, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tokens")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// send makes a request such as "GET /mcp", to a handler that prints what it is told.
func send(d *Authenticator, request string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(request, " ")
	r := httptest.NewRequest(method, path, nil)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	r.Host = cmp.Or(r.Header.Get("Host"), "127.0.0.1:8080")
	w := httptest.NewRecorder()
	d.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p := Principal(r.Context())
		fmt.Fprint(w, p.GetId(), p.GetRoles(), p.GetScopes(), r.Header.Get("Authorization"))
	})).ServeHTTP(w, r)
	return w
}

func expect(t *testing.T, name string, w *httptest.ResponseRecorder, status int, body string) {
	t.Helper()
	if w.Code != status || status == http.StatusOK && w.Body.String() != body {
		t.Errorf("%s: got %d %q, want %d %q", name, w.Code, w.Body, status, body)
	}
}

func captureLog(t *testing.T) *bytes.Buffer {
	t.Helper()
	log, before := new(bytes.Buffer), slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	t.Cleanup(func() { slog.SetDefault(before) })
	return log
}

func TestHostAndOrigin(t *testing.T) {
	d := authenticator(t, Options{Hosts: []string{"MCP.example.com"}, Origins: []string{"https://App.example.com:443/"}, PublicURL: "https://gate.example.com"})
	for header, status := range map[string]int{
		"Host: localhost:1": 200, "Host: [::1]:1": 200, "Host: LOCALHOST.": 200, "Host: mcp.example.com:8443": 200, "Host: gate.example.com": 200,
		"Host: example.com": 403, "Host: localhost.example.com": 403, "Host: 127.0.0.1.example.com": 403, "Host: 192.0.2.1": 403,
		"Origin: http://localhost:6274": 200, "Origin: http://[::1]": 200, "Origin: https://app.example.com": 200,
		"Origin: http://app.example.com": 403, "Origin: https://app.example.com:8443": 403, "Origin: https://mcp.example.com": 403,
		"Origin: null": 403, "Origin: ": 403, "Origin: http://localhost@example.com": 403, "Origin: http://localhost.example.com": 403,
		"Authorization: Bearer " + secret: 200,
	} {
		expect(t, header, send(d, "POST /mcp", header), status, "[] []")
	}
}

func TestOnlyListedOriginsGetCORS(t *testing.T) {
	d := authenticator(t, Options{Origins: []string{"https://app.example.com"}, Tokens: file(t, "a "+secret)})
	const method, headers = "Access-Control-Request-Method: POST", "Access-Control-Request-Headers: authorization, mcp-param-x"
	w := send(d, "OPTIONS /mcp", "Origin: https://app.example.com", method, headers)
	if h := w.Header(); w.Code != 204 || h.Get("Access-Control-Allow-Origin") != "https://app.example.com" ||
		h.Get("Access-Control-Allow-Headers") != "authorization, mcp-param-x" {
		t.Errorf("a listed origin got %d %v", w.Code, h)
	}
	expect(t, "a local page", send(d, "OPTIONS /mcp", "Origin: http://localhost:3000", method), 403, "")
	if h := send(d, "POST /mcp", "Origin: http://localhost:3000").Header(); h.Get("Access-Control-Allow-Origin") != "" {
		t.Errorf("a local page may read the answer: %v", h)
	}
}

func TestTokens(t *testing.T) {
	log := captureLog(t)
	d := authenticator(t, Options{Open: []string{"/healthz"}, Tokens: file(t,
		"\ufeff# callers\r\n\r\nci\t"+secret+"  roles=dev,ops Scopes=files:read # for builds\r\nci other"+secret)})
	expect(t, "a token", send(d, "POST /mcp", "Authorization: bearer "+secret), 200, "ci[dev ops] [files:read]")
	expect(t, "its successor", send(d, "POST /mcp", "Authorization: Bearer other"+secret), 200, "ci[] []")
	expect(t, "an open path", send(d, "GET /healthz"), 200, "[] []")
	expect(t, "the metadata", send(d, "GET "+metadataPath), 404, "")
	expect(t, "in the query", send(d, "GET /mcp?access_token="+secret), 401, "")
	expect(t, "twice", send(d, "GET /mcp", "Authorization: Bearer "+secret, "Authorization: Bearer "+secret), 401, "")
	for _, header := range []string{"Bearer " + secret + "0", "Bearer " + secret[1:], "Bearer", "Basic " + secret, secret} {
		w := send(d, "POST /mcp", "Authorization: "+header)
		expect(t, header, w, 401, "")
		if !strings.HasPrefix(w.Header().Get("WWW-Authenticate"), "Bearer ") {
			t.Errorf("%s: no challenge in %v", header, w.Header())
		}
	}
	if !strings.Contains(log.String(), "the token is not known") || strings.Contains(log.String(), secret[1:]) {
		t.Errorf("the log must name the cause and no token:\n%s", log)
	}
}

func TestBadOptions(t *testing.T) {
	tokens := func(text string) Options { return Options{Tokens: file(t, text)} }
	for _, c := range []struct {
		options Options
		want    string
	}{
		{tokens("# none\n"), "holds no token"},
		{tokens("# callers\ra " + secret), ":1: lines must end in LF or CRLF"},
		{tokens("\n" + secret), ":2: a line must be"},
		{tokens("a: " + secret), ":1: a line must be"},
		{tokens("a roles=developer,operator"), ":1: a line must be"},
		{tokens("a " + secret + " roles=dev, ops"), ":1: a line must be"},
		{tokens("a " + secret + " role=dev"), ":1: a line must be"},
		{tokens(secret + " a"), ":1: the second word is the token"},
		{tokens(`a "` + secret + `"`), ":1: write the words without quotes"},
		{tokens("caf\xe9 " + secret), ":1: the line is not UTF-8"},
		{tokens("a " + secret + "\nb " + secret), ":2: an earlier line has the same token"},
		{Options{Issuer: "https://id.example.com"}, "go together"},
		{Options{Issuer: "http://id.example.com", Audience: "a"}, "must be an https URL"},
		{Options{Hosts: []string{"https://mcp.example.com"}}, "plain name"},
		{Options{Origins: []string{"*"}}, "a scheme and a host"},
		{Options{PublicURL: "https://example.com/mcp"}, "a scheme and a host"},
	} {
		if _, err := New(c.options); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q and no token", err, c.want)
		}
	}
}

func TestOnlyLoopbackIsAnonymous(t *testing.T) {
	anonymous, guarded := authenticator(t, Options{}), authenticator(t, Options{Tokens: file(t, "a "+secret)})
	for address, local := range map[string]bool{"127.0.0.1:0": true, "[::1]:80": true, ":80": false, "0.0.0.0:80": false, "[::]:80": false, "192.0.2.1:80": false} {
		if _, err := anonymous.Resolve(address); (err == nil) != local {
			t.Errorf("%s, anonymously: got %v", address, err)
		}
		if _, err := guarded.Resolve(address); err != nil {
			t.Errorf("%s, with tokens: got %v", address, err)
		}
	}
	for _, address := range []string{"", "8080"} {
		if _, err := guarded.Resolve(address); err == nil {
			t.Errorf("%q is taken for an address", address)
		}
	}
}
