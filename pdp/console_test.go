package pdp_test

import (
	"bytes"
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const consoleTokens = "viewer viewer-0123456789 role=viewer\napprover approver-0123456789 role=approver\nAdmin admin-0123456789\n"

// A browser calls a console as its own page would.
type browser struct {
	*testing.T
	console http.Handler
	cookies map[string]*http.Cookie
	proof   string
}

func newBrowser(t *testing.T, p *pdp.PDP, o pdp.ConsoleOptions) *browser {
	t.Helper()
	console, err := p.Console(o)
	must(t, err)
	return &browser{T: t, console: console, cookies: map[string]*http.Cookie{}}
}

// send takes a request line, and headers that replace the usual ones.
func (b *browser) send(line, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(line, " ")
	r, w := httptest.NewRequest(method, "http://localhost:8182"+path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header = http.Header{"Content-Type": {"application/json"}, "Origin": {"http://localhost:8182"}, "Interlock-Proof": {b.proof}}
	for _, c := range b.cookies {
		r.AddCookie(c)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	b.console.ServeHTTP(w, r)
	for _, c := range w.Result().Cookies() {
		b.cookies[c.Name] = c
	}
	return w
}

func (b *browser) expect(w *httptest.ResponseRecorder, status int, part string) {
	b.Helper()
	if w.Code != status || !strings.Contains(w.Body.String(), part) {
		b.Errorf("got %d %s, want %d with %q", w.Code, w.Body, status, part)
	}
}

// logIn keeps the session, if it gets one.
func (b *browser) logIn(way, body string) *httptest.ResponseRecorder {
	b.Helper()
	w := b.send("POST /console/auth/"+way, body)
	var session map[string]string
	must(b.T, json.Unmarshal(w.Body.Bytes(), &session))
	b.proof = session["proof"]
	return w
}

func (b *browser) status(headers ...string) *httptest.ResponseRecorder {
	return b.send("POST /console/api/GetStatus", "{}", headers...)
}

func withConsole(t *testing.T, more ...pdp.Option) *pdp.PDP {
	t.Helper()
	enterTempDir(t)
	files{"rules.yaml": "default: ask", "tokens": consoleTokens}.create(t)
	return open(t, "rules.yaml", pdp.EngineCompiled, append(more, pdp.WithState("state"))...)
}

func TestEachMethodNeedsItsRole(t *testing.T) {
	needs := map[string]string{"AnswerApproval": "approver", "MarkDecision": "approver", "EndGrant": "approver"}
	for _, name := range strings.Fields("SwitchTool RemoveSwitch SuggestEdits AcceptToolChange RollBack CheckDraft TryDraft ReplayDraft PackDraft PublishDraft") {
		needs[name] = "admin"
	}
	p, methods := withConsole(t), pb.File_interlock_v1_admin_proto.Services().Get(0).Methods()
	for _, role := range []string{"nobody", "viewer", "approver", "admin"} {
		b := newBrowser(t, p, pdp.ConsoleOptions{Tokens: "tokens"})
		b.logIn("token", `{"token":"`+role+`-0123456789"}`)
		for i := range methods.Len() {
			name := string(methods.Get(i).Name())
			reads := strings.HasPrefix(name, "Get") || strings.HasPrefix(name, "List") || strings.HasSuffix(name, "Audit") || name == "ExplainDecision"
			switch w := b.send("POST /console/api/"+name, "{}"); {
			case role == "nobody":
				b.expect(w, http.StatusUnauthorized, "log in")
			case !reads && role != "admin" && role != needs[name]:
				b.expect(w, http.StatusForbidden, "this needs the role "+needs[name])
			case w.Code == http.StatusForbidden || w.Code == http.StatusUnauthorized || w.Code >= 500:
				t.Errorf("the %s got %d from %s: %s", role, w.Code, name, w.Body)
			}
		}
	}
}

func TestConsoleRefusesOtherPages(t *testing.T) {
	b := newBrowser(t, withConsole(t), pdp.ConsoleOptions{Tokens: "tokens", PublicURL: "https://ops.example.com"})
	b.expect(b.logIn("token", `{"token":"admin-0123456789"}`), http.StatusOK, "proof")
	if c := b.cookies["interlock_session_8182"]; !c.HttpOnly || !c.Secure || c.SameSite != http.SameSiteStrictMode {
		t.Errorf("the cookie is %v", c)
	}
	b.expect(b.status(), http.StatusOK, `"admin"`)
	b.expect(b.status("Origin: https://ops.example.com", "Sec-Fetch-Site: same-origin"), http.StatusOK, "")
	for header, status := range map[string]int{
		"Host: rebound.example.com": 403, "Origin: https://other.example.com": 403, "Origin: http://localhost:3000": 403, "Origin: null": 403,
		"Sec-Fetch-Site: same-site": 403, "Content-Type: text/plain": 400, "Interlock-Proof: ": 401, "Cookie: ": 401,
	} {
		b.expect(b.status(header), status, "")
	}
	b.expect(b.status("Cookie: ", "Authorization: Bearer admin-0123456789"), http.StatusUnauthorized, "")
	b.expect(b.send("GET /console/api/AnswerApproval", ""), http.StatusMethodNotAllowed, "")
	b.expect(b.send("POST /console/api/ListApprovals", `{"watch":true}`), http.StatusBadRequest, "only over gRPC")
	b.expect(b.send("POST /console/api/SearchAudit", `{"pageSize":201}`), http.StatusBadRequest, "1 to 200")
	b.expect(b.send("POST /console/api/GetOverview", `{"window":"8000000s"}`), http.StatusBadRequest, "90 days")
	b.expect(b.send("POST /console/auth/token", strings.Repeat(" ", 17<<10)), http.StatusBadRequest, "larger than 16 KiB")
	if policy := b.send("GET /console/approvals/1", "").Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the content policy is %q", policy)
	}
}

func TestASessionHoldsOnEachReplicaWhileItsTokenDoes(t *testing.T) {
	var log bytes.Buffer
	first := newBrowser(t, withConsole(t, pdp.WithLogger(slog.New(slog.NewTextHandler(&log, nil)))), pdp.ConsoleOptions{Tokens: "tokens"})
	first.expect(first.logIn("token", `{"token":"mistyped-0123456789"}`), http.StatusUnauthorized, "no admin token")
	first.logIn("token", `{"token":"admin-0123456789"}`)
	if !strings.Contains(log.String(), "refused a login") || strings.Contains(log.String(), "0123456789") {
		t.Errorf("the log is %s", &log)
	}
	replica := func(tokens string) *browser {
		create(t, "other", tokens)
		b := newBrowser(t, open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithState("state")), pdp.ConsoleOptions{Tokens: "other"})
		b.cookies, b.proof = map[string]*http.Cookie{"": first.cookies["interlock_session_8182"]}, first.proof
		return b
	}
	demoted := replica("admin admin-0123456789 role=viewer")
	first.expect(demoted.status(), http.StatusOK, `"viewer"`)
	first.expect(replica("admin another-0123456789").status(), http.StatusUnauthorized, "")
	first.expect(first.send("POST /console/auth/logout", "{}"), http.StatusOK, "")
	first.expect(demoted.status(), http.StatusUnauthorized, "")

	for tries := 0; first.logIn("token", "{}").Code != http.StatusTooManyRequests; tries++ {
		if tries == 1000 {
			t.Fatal("failed logins are not limited")
		}
	}
}

func TestConsoleOptionsAreChecked(t *testing.T) {
	p := withConsole(t)
	create(t, "bad", "a a-0123456789abcdef role=owner")
	for want, o := range map[string]pdp.ConsoleOptions{
		"bad:1: a line must": {Tokens: "bad"},
		"at least 16":        {Owner: "me"},
		"go together":        {OIDC: pdp.ConsoleOIDC{Issuer: "https://id.example.com"}},
		"must be an https":   {OIDC: pdp.ConsoleOIDC{Issuer: "http://id.example.com", ClientID: "c"}},
		`for "ops" must be`:  {OIDC: pdp.ConsoleOIDC{Issuer: "https://id.example.com", ClientID: "c", Roles: map[string]string{"ops": "root"}}},
	} {
		_, err := p.Console(o)
		wantParts(t, fmt.Sprint(err), want)
	}
}

func TestRefusalsAreRecordedUpToALimit(t *testing.T) {
	b := newBrowser(t, withConsole(t), pdp.ConsoleOptions{Tokens: "tokens"})
	b.logIn("token", `{"token":"viewer-0123456789"}`)
	const tries = 60
	for range tries {
		b.expect(b.send("POST /console/api/RollBack", "{}"), http.StatusForbidden, "")
	}
	found := b.send("POST /console/api/SearchAudit", `{"text":"refuse viewer","pageSize":200}`).Body.String()
	if n := strings.Count(found, "RollBack: this needs the role admin"); n < 20 || n == tries {
		t.Errorf("%d refusals are on record", n)
	}
	b.expect(b.send("POST /console/api/SearchAudit", `{"text":"`+strings.Repeat("a ", 51)+`"}`), http.StatusBadRequest, "may have 50 words")
}
